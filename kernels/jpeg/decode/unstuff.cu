// Copies the scan without its stuffed bytes and markers, checks the markers, and cuts the stream into pieces.
#include "common/scan.cuh"
#include "jpeg/decode/span.cuh"

namespace jpeg_decode {
namespace {

// Byte i of the stream lies at i ^ 3, which puts a word's first bit on top.
constexpr uint32_t BYTE_ORDER_SWAP = 3;

struct Place {
    uint32_t byte; // in the stream
    uint32_t interval;
};

__device__ Place place_of_chunk(const Job &job, uint32_t chunk) {
    __shared__ Place place;
    if (threadIdx.x < WARP) {
        Place sum = {0, 0};
#pragma unroll 4
        for (uint32_t earlier = threadIdx.x; earlier < chunk; earlier += WARP) {
            uint2 counts = job.chunk_counts[earlier];
            sum = {sum.byte + counts.x, sum.interval + counts.y};
        }
        sum = {warp_sum(sum.byte), warp_sum(sum.interval)};
        if (threadIdx.x == 0)
            place = sum;
    }
    __syncthreads();
    return place;
}

__device__ __forceinline__ Place place_in_span(const Span &span, Place start, uint32_t index) {
    return {start.byte + __popc(span.kept & bits_below(index)),
            start.interval + __popc(span.restarts & bits_below(index))};
}

// Returns the number of the piece.
__device__ uint32_t open_interval(const Job &job, uint32_t byte, uint32_t interval) {
    uint32_t position = 8 * byte, piece = ((position + (1U << job.piece_shift) - 1) >> job.piece_shift) + interval;
    job.pieces[piece] = {position, interval, 0, 0, 0};
    job.first_pieces[interval] = piece;
    return piece;
}

__device__ void cut_at_restarts(const Job &job, const Span &span, Place start) {
    for (uint32_t rest = span.restarts; rest; rest &= rest - 1) {
        uint32_t index = lowest_bit(rest);
        Place place = place_in_span(span, start, index);
        if (job.file[span.offset + index + 1] != FIRST_RESTART + place.interval % RESTART_CYCLE)
            reject(job);
        if (place.interval + 1 < job.frame.interval_count)
            open_interval(job, place.byte, place.interval + 1);
    }
}

// A span is shorter than a piece, so it holds at most one multiple of the piece size.
__device__ void cut_at_multiple(const Job &job, const Span &span, Place start) {
    uint32_t kept_before = (0U - start.byte) & bits_below(job.piece_shift - 3);
    if (kept_before >= static_cast<uint32_t>(__popc(span.kept)))
        return;
    uint32_t position = 8 * (start.byte + kept_before), interval = start.interval;
    for (uint32_t rest = span.restarts; rest; rest &= rest - 1)
        interval += 8 * place_in_span(span, start, lowest_bit(rest)).byte <= position ? 1 : 0;
    if (interval < job.frame.interval_count)
        job.pieces[piece_at(job, position, interval)] = {position, interval, 0, 0, 0};
}

__device__ void close_stream(Job &job, Place end) {
    if (job.file[job.end_marker + 1] != END_OF_IMAGE || end.interval + 1 != job.frame.interval_count) {
        reject(job);
        return;
    }
    open_interval(job, 0, 0);
    job.piece_count = open_interval(job, end.byte, job.frame.interval_count);
}

// A spare word after every 32 keeps the threads, whose bytes lie 8 words apart, on different banks.
__device__ __forceinline__ uint32_t staged_word(uint32_t word) {
    return word + word / 32;
}

// The byte permutation that moves a word's kept bytes to the top, the first one highest, and leaves zeros below them.
__device__ __forceinline__ uint32_t packing_of(uint32_t kept) {
    uint32_t selector = 0x4444;
    for (int byte = 3; byte >= 0; byte--)
        if (kept >> byte & 1)
            selector = selector >> 4 | byte << 12;
    return selector;
}

__device__ __forceinline__ void stage_span(const Span &span, uint32_t at, const uint32_t *packings, uint32_t *staged) {
    // Kept bytes collect in a word, which is added to the zeroed stage when it is full: its neighbours share the ends.
    uint32_t pending = 0, pending_bits = 8 * (at % 4), word = at / 4;
#pragma unroll
    for (uint32_t i = 0; i < SPAN_BYTES / 4; i++) {
        uint32_t kept = span.kept >> (4 * i) & 15, bytes = __byte_perm(span.words[i], 0, packings[kept]);
        uint32_t bits = pending_bits + 8 * __popc(kept);
        pending |= bytes >> pending_bits;
        if (bits >= 32) {
            atomicOr(&staged[staged_word(word++)], pending);
            pending = __funnelshift_r(0, bytes, pending_bits);
        }
        pending_bits = bits % 32;
    }
    atomicOr(&staged[staged_word(word)], pending);
}

// The chunk's bytes lie from `begin` to `end` of the stage. Its first and last word may be shared with other chunks.
__device__ __forceinline__ void write_stage(const uint32_t *staged, uint32_t begin, uint32_t end, uint32_t *words) {
    for (uint32_t word = (begin + 3) / 4 + threadIdx.x; word < end / 4; word += CHUNK_THREADS)
        words[word] = staged[staged_word(word)];
    uint32_t byte = threadIdx.x < 4 ? threadIdx.x : end / 4 * 4 + threadIdx.x - 4;
    if (threadIdx.x < 8 && byte >= begin && byte < end)
        reinterpret_cast<uint8_t *>(words)[byte ^ BYTE_ORDER_SWAP] =
            static_cast<uint8_t>(staged[staged_word(byte / 4)] >> (8 * (byte % 4 ^ BYTE_ORDER_SWAP)));
}

__global__ void __launch_bounds__(CHUNK_THREADS) unstuff_jpeg(Job *jobs, const __grid_constant__ TileMap map) {
    constexpr uint32_t STAGE_WORDS = 9 * CHUNK_THREADS;
    __shared__ uint32_t staged[STAGE_WORDS], packings[16];
    Tile tile = find_tile(map, blockIdx.x);
    Job &job = jobs[tile.image];
    uint32_t end_marker = job.end_marker;
    if (end_marker == NO_MARKER)
        reject(job);
    if (end_marker == NO_MARKER || end_marker / CHUNK_BYTES < first_chunk(job.frame) + tile.index)
        return;
    for (uint32_t i = 0; i < STAGE_WORDS; i += CHUNK_THREADS)
        staged[i + threadIdx.x] = 0;
    if (threadIdx.x < 16)
        packings[threadIdx.x] = packing_of(threadIdx.x);
    Span span = read_span(job, tile.index);
    span.kept &= bytes_before(span, end_marker);
    span.restarts &= bytes_before(span, end_marker);

    Place chunk = place_of_chunk(job, tile.index);
    BlockSum<uint32_t> sum = block_exclusive_sum<CHUNK_THREADS>(packed_counts(span));
    uint2 before = unpack_counts(sum.before);
    Place start = {chunk.byte + before.x, chunk.interval + before.y};
    cut_at_restarts(job, span, start);
    cut_at_multiple(job, span, start);
    if (end_marker - span.offset < SPAN_BYTES)
        close_stream(job, place_in_span(span, start, SPAN_BYTES));

    uint32_t begin = chunk.byte % 4;
    stage_span(span, begin + before.x, packings, staged);
    __syncthreads();
    write_stage(staged, begin, begin + unpack_counts(sum.total).x, job.words + chunk.byte / 4);
}

} // namespace

void unstuff(const Batch &batch) {
    TileMap map = map_chunks(batch);
    enqueue(unstuff_jpeg, {map.total(), CHUNK_THREADS}, batch.stream, batch.device_jobs, map);
}

} // namespace jpeg_decode
