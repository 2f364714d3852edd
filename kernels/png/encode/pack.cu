// Writes a strip's deflate blocks into its slot. A prefix sum of the code lengths tells each thread where its bits go.
#include "common/scan.cuh"
#include "png/encode/batch.cuh"

namespace png::encode {
namespace {

// Bits meet in a ring in shared memory, which holds a round of the longest codes and leaves in whole words.
constexpr uint32_t RING_WORDS = 4096;
static_assert(RING_WORDS > ROUND_BYTES * IP_PNG_LONGEST_CODE / 32 + IP_PNG_HEADER_WORDS);

struct Shared {
    uint32_t ring[RING_WORDS];
    uint32_t literals[256]; // bits << 8 | length, so that an entry is its own shift count and lengths add up in place
    uint32_t repeats[IP_PNG_GROUP]; // the same, by their length
    ip_png_bits runs[IP_PNG_SPAN_GROUPS];
};

// A group's codes, four literals to a piece.
struct Pieces {
    uint64_t bits[4];
    uint32_t lengths[4];
};

template <typename EntryOf>
__device__ __forceinline__ Pieces join_entries(EntryOf entry_of) {
    Pieces pieces;
#pragma unroll
    for (int piece = 0; piece < 4; piece++) {
        uint32_t pairs[2], lengths[2];
#pragma unroll
        for (int pair = 0; pair < 2; pair++) {
            uint32_t first = entry_of(4 * piece + 2 * pair), second = entry_of(4 * piece + 2 * pair + 1);
            pairs[pair] = first >> 8 | __funnelshift_l(0, second >> 8, first);
            lengths[pair] = first + second;
        }
        pieces.bits[piece] = pairs[0] | uint64_t{pairs[1]} << (lengths[0] & 0x3F);
        pieces.lengths[piece] = (lengths[0] + lengths[1]) & 0xFF;
    }
    return pieces;
}

__device__ __forceinline__ Pieces code_group(const Shared &shared, uint4 group, int bytes_left, bool has_repeats) {
    uint32_t zero_groups = zero_groups_of_span(group, bytes_left);
    int place = static_cast<int>(threadIdx.x % IP_PNG_SPAN_GROUPS);
    if (bytes_left <= 0 || (zero_groups >> place & 1)) {
        ip_png_bits run = {0, 0};
        if (ip_png_stretch_starts(zero_groups) >> place & 1)
            run = shared.runs[ip_png_stretch_length(zero_groups, place) - 1];
        return {{run.bits, 0, 0, 0}, {run.length, 0, 0, 0}};
    }
    auto literal = [&](int at) { return shared.literals[byte_of(group, at)]; };
    if (bytes_left < IP_PNG_GROUP)
        return join_entries([&](int at) { return at < bytes_left ? literal(at) : 0; });
    if (!has_repeats)
        return join_entries(literal);
    uint32_t repeated = repeated_bytes(group), starts = ip_png_stretch_starts(repeated);
    return join_entries([&](int at) {
        const uint32_t *entry = starts >> at & 1 ? &shared.repeats[ip_png_stretch_length(repeated, at)]
                                                 : &shared.literals[byte_of(group, at)];
        return (repeated ^ starts) >> at & 1 ? 0 : *entry;
    });
}

__device__ __forceinline__ void put_bits(Shared &shared, uint32_t position, uint64_t bits) {
    auto low = static_cast<uint32_t>(bits), high = static_cast<uint32_t>(bits >> 32);
    const uint32_t words[3] = {__funnelshift_l(0, low, position), __funnelshift_l(low, high, position),
                               __funnelshift_l(high, 0, position)};
#pragma unroll
    for (uint32_t i = 0; i < 3; i++)
        if (words[i])
            atomicOr(&shared.ring[(position / 32 + i) % RING_WORDS], words[i]);
}

__device__ __forceinline__ void put_pieces(Shared &shared, uint32_t position, const Pieces &pieces) {
#pragma unroll
    for (int first = 0; first < 4; first += 2) {
        uint32_t length = pieces.lengths[first] + pieces.lengths[first + 1];
        bool joins = length <= 64;
        put_bits(shared, position, pieces.bits[first] | (joins ? pieces.bits[first + 1] << pieces.lengths[first] : 0));
        if (!joins)
            put_bits(shared, position + pieces.lengths[first], pieces.bits[first + 1]);
        position += length;
    }
}

// Words past `room` belong to a strip that will be stored.
__device__ __forceinline__ void drain(Shared &shared, uint32_t first, uint32_t end, uint32_t *slot, uint32_t room) {
    for (uint32_t word = first + threadIdx.x; word < end; word += STRIP_THREADS) {
        if (word < room)
            slot[word] = shared.ring[word % RING_WORDS];
        shared.ring[word % RING_WORDS] = 0;
    }
}

__device__ __forceinline__ void load_code(const ip_png_code &code, Shared &shared) {
    for (uint32_t word = threadIdx.x; word < RING_WORDS; word += STRIP_THREADS)
        shared.ring[word] = word * 32 < code.header_bits ? code.header[word] : 0;
    if (threadIdx.x < 256) {
        ip_png_bits literal = ip_png_symbol_bits(&code, static_cast<int>(threadIdx.x));
        shared.literals[threadIdx.x] = literal.bits << 8 | literal.length;
    }
    if (threadIdx.x >= IP_PNG_SHORTEST_REPEAT && threadIdx.x < IP_PNG_GROUP) {
        ip_png_bits match = ip_png_match_bits(&code, static_cast<int>(threadIdx.x));
        shared.repeats[threadIdx.x] = match.bits << 8 | match.length;
    }
    if (threadIdx.x < IP_PNG_SPAN_GROUPS)
        shared.runs[threadIdx.x] = code.runs[threadIdx.x];
}

// Returns the size in bytes.
__device__ __forceinline__ uint32_t pack_strip(const Strip &strip, const ip_png_code &code, bool has_repeats,
                                               Shared &shared) {
    auto *slot = reinterpret_cast<uint32_t *>(strip.slot());
    const uint8_t *residuals = strip.residuals();
    auto load = [&](int offset) {
        return offset < strip.size ? *reinterpret_cast<const uint4 *>(residuals + offset) : make_uint4(0, 0, 0, 0);
    };
    uint32_t room = static_cast<uint32_t>(strip.size + SLOT_MARGIN) / 4, position = code.header_bits, drained = 0;
    int offset = static_cast<int>(threadIdx.x) * IP_PNG_GROUP;
    uint4 next = load(offset);
    for (int round = 0; round < strip.size; round += ROUND_BYTES, offset += ROUND_BYTES) {
        uint4 group = next;
        next = load(offset + ROUND_BYTES);
        Pieces pieces = code_group(shared, group, strip.size - offset, has_repeats);
        BlockSum<uint32_t> lengths = block_exclusive_sum<STRIP_THREADS>(pieces.lengths[0] + pieces.lengths[1] +
                                                                        pieces.lengths[2] + pieces.lengths[3]);
        put_pieces(shared, position + lengths.before, pieces);
        position += lengths.total;
        __syncthreads();
        drain(shared, drained, position / 32, slot, room);
        drained = position / 32;
    }
    // The end of the block; then an empty stored block: three zero bits, zeros up to a byte, and its two lengths.
    ip_png_bits end_of_block = ip_png_symbol_bits(&code, IP_PNG_END_OF_BLOCK);
    uint32_t bytes = (position + end_of_block.length + 3 + 7) / 8 + 4;
    if (threadIdx.x == 0) {
        put_bits(shared, position, end_of_block.bits);
        put_bits(shared, (bytes - 2) * 8, 0xFFFF);
    }
    __syncthreads();
    drain(shared, drained, (bytes + 3) / 4, slot, room);
    return bytes;
}

__device__ __forceinline__ void store_strip(const Strip &strip) {
    uint8_t *target = strip.slot();
    for (int done = 0; done < strip.size; done += IP_PNG_STORED_BLOCK) {
        int size = min(int{IP_PNG_STORED_BLOCK}, strip.size - done);
        if (threadIdx.x == 0)
            ip_png_put_stored_head(target, size);
        target += IP_PNG_STORED_HEAD;
        const uint8_t *source = strip.residuals() + done;
        for (int i = static_cast<int>(threadIdx.x); i < size; i += STRIP_THREADS)
            target[i] = __ldg(source + i);
        target += size;
    }
}

__global__ void __launch_bounds__(STRIP_THREADS, 2) png_pack(const __grid_constant__ Batch batch) {
    __shared__ Shared shared;
    Strip strip = strip_of_block(batch);
    const ip_png_code &code = batch.codes[blockIdx.x];
    load_code(code, shared);
    __syncthreads();
    uint32_t bytes = pack_strip(strip, code, batch.censuses[blockIdx.x].has_repeats, shared);
    auto stored_bytes = static_cast<uint32_t>(ip_png_stored_bytes(strip.size));
    if (bytes > stored_bytes) {
        __syncthreads();
        store_strip(strip);
    }
    if (threadIdx.x == 0)
        batch.results[blockIdx.x].bytes = min(bytes, stored_bytes);
}

} // namespace

void enqueue_pack(const Batch &batch, void *stream) {
    enqueue(png_pack, {batch.strips.total(), STRIP_THREADS}, stream, batch);
}

} // namespace png::encode
