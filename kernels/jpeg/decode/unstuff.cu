// Copies the scan without its stuffed bytes and markers, checks the markers, and cuts the stream into pieces.
#include "common/scan.cuh"
#include "jpeg/decode/job.cuh"
#include "jpeg/decode/stage.cuh"

namespace jpeg_decode {
namespace {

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
        if (!ends_interval(job.file, span, index, place.interval))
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

__global__ void __launch_bounds__(CHUNK_THREADS) unstuff_jpeg(Job *jobs, const __grid_constant__ TileMap map) {
    __shared__ Stage stage;
    Tile tile = find_tile(map, blockIdx.x);
    Job &job = jobs[tile.image];
    uint32_t end_marker = job.end_marker;
    if (end_marker == NO_MARKER)
        reject(job);
    if (end_marker == NO_MARKER || end_marker / CHUNK_BYTES < first_chunk(job.frame) + tile.index)
        return;
    stage.clear();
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
    stage.write(span, before.x, unpack_counts(sum.total).x, job.words, chunk.byte);
}

} // namespace

void unstuff(const Batch &batch) {
    TileMap map = map_chunks(batch);
    enqueue(unstuff_jpeg, {map.total(), CHUNK_THREADS}, batch.stream, batch.device_jobs, map);
}

} // namespace jpeg_decode
