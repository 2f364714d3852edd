// Filters a strip, and takes its census and its share of the Adler-32.
#include "common/scan.cuh"
#include "png/bytes.cuh"
#include "png/encode/batch.cuh"

namespace png::encode {
namespace {

// 0xFF for each of the four 16-bit numbers whose top bit is set, in the order of the bytes that they were split from.
__device__ __forceinline__ uint32_t top_bits_as_bytes(uint32_t even, uint32_t odd) {
#ifdef __CUDA_ARCH__
    uint32_t mask;
    asm("prmt.b32 %0, %1, %2, 0xFBD9;" : "=r"(mask) : "r"(even), "r"(odd));
    return mask;
#else
    return ((even >> 15 & 0x10001) | (odd >> 7 & 0x1000100)) * 0xFF;
#endif
}

// ip_png_paeth for four bytes, as two pairs of 16-bit numbers.
__device__ __forceinline__ uint32_t paeth(uint32_t left, uint32_t above, uint32_t corner) {
    uint32_t low[2], high[2], high_wins[2], corner_beats_low[2];
#pragma unroll
    for (int odd = 0; odd < 2; odd++) {
        uint32_t split = odd ? 0x4341 : 0x4240;
        uint32_t a = __byte_perm(left, 0, split), b = __byte_perm(above, 0, split);
        uint32_t minus_threshold = a + b + 0x80008000 - 3 * __byte_perm(corner, 0, split);
        low[odd] = __vminu2(a, b);
        high[odd] = a + b - low[odd];
        high_wins[odd] = minus_threshold + low[odd];
        corner_beats_low[odd] = minus_threshold + high[odd] - 0x10001;
    }
    uint32_t take_high = top_bits_as_bytes(high_wins[0], high_wins[1]);
    uint32_t take_corner = top_bits_as_bytes(corner_beats_low[0], corner_beats_low[1]);
    uint32_t otherwise = (corner & take_corner) | ((low[0] + (low[1] << 8)) & ~take_corner);
    return ((high[0] + (high[1] << 8)) & take_high) | (otherwise & ~take_high);
}

// The 20 bytes from sample x - 4 on, with zeros before the row and for a row above the image.
__device__ __forceinline__ void load_window(const uint8_t *row, bool exists, int x, uint32_t (&window)[5]) {
    int first = (x >> 2) - 1;
    const uint32_t *source = reinterpret_cast<const uint32_t *>(row) + first;
    uint32_t words[6];
#pragma unroll
    for (int i = 0; i < 6; i++)
        words[i] = exists && first + i >= 0 ? __ldg(source + i) : 0;
#pragma unroll
    for (int i = 0; i < 5; i++)
        window[i] = __funnelshift_r(words[i], words[i + 1], 8 * (x & 3));
}

// The 16 bytes of the stream from sample x of row y on, where sample -1 is the filter type. Each row that the group
// touches takes one turn of the loop, in which samples before its start come out as zeros.
__device__ __forceinline__ uint4 filter_group(const ip_image &image, int row_bytes, int y, int x, int bytes) {
    uint32_t group[4] = {0, 0, 0, 0};
    for (; x + bytes >= 0; x -= row_bytes + 1, y++) {
        const uint8_t *row = image.pixels + static_cast<size_t>(y) * image.stride;
        uint32_t here[5], above[5];
        load_window(row, true, x, here);
        load_window(row - (y > 0 ? image.stride : 0), y > 0, x, above);
        int shift = 32 - 8 * image.shape.channels, count = min(row_bytes - x, bytes);
        uint32_t residuals[4];
#pragma unroll
        for (int i = 0; i < 4; i++)
            residuals[i] = __vsub4(here[i + 1], paeth(__funnelshift_r(here[i], here[i + 1], shift), above[i + 1],
                                                      __funnelshift_r(above[i], above[i + 1], shift)));
        if (x >= 0 && count == IP_PNG_GROUP)
            return make_uint4(residuals[0], residuals[1], residuals[2], residuals[3]);
        int type_at = -1 - x;
#pragma unroll
        for (int i = 0; i < 4; i++)
            group[i] |= (residuals[i] & bytes_before(count, i)) |
                        (type_at >> 2 == i ? uint32_t{IP_PNG_PAETH} << 8 * (type_at & 3) : 0);
        if (count == bytes)
            break;
    }
    return make_uint4(group[0], group[1], group[2], group[3]);
}

// One thread's part of what is summed over the strip.
struct Tally {
    uint32_t spread = 0, sum = 0;
    uint64_t weighted = 0;

    __device__ void add(uint4 group, int bytes_left) {
        const uint32_t words[4] = {group.x, group.y, group.z, group.w};
        uint32_t bytes = 0, by_position = 0;
#pragma unroll
        for (int i = 0; i < 4; i++) {
            spread |= words[i] ^ (words[i] << 1);
            bytes = __dp4a(words[i], 0x01010101U, bytes);
            by_position = __dp4a(words[i], 0x03020100U + 0x04040404U * i, by_position);
        }
        sum += bytes;
        weighted += bytes * static_cast<uint32_t>(bytes_left) - by_position;
    }
};

struct Shared {
    ip_png_census census;
    uint16_t zero_groups[IP_PNG_STRIP_SPANS];
    uint32_t sum, weighted;
};

__device__ __forceinline__ Tally filter_strip(const Strip &strip, Shared &shared) {
    const ip_image image = strip.image.encoding.source;
    uint8_t *residuals = strip.residuals();
    int row_bytes = ip_row_bytes(image.shape), pitch = row_bytes + 1;
    int offset = static_cast<int>(threadIdx.x) * IP_PNG_GROUP;
    size_t start = size_t{strip.index} * IP_PNG_STRIP + offset;
    int y = static_cast<int>(start / pitch), x = static_cast<int>(start % pitch) - 1;
    int rows_a_round = ROUND_BYTES / pitch, samples_a_round = ROUND_BYTES % pitch;
    Tally tally;
    for (int round = 0; round < strip.size; round += ROUND_BYTES, offset += ROUND_BYTES) {
        int bytes_left = strip.size - offset;
        uint4 group = make_uint4(0, 0, 0, 0);
        if (bytes_left > 0) {
            group = filter_group(image, row_bytes, y, x, min(bytes_left, int{IP_PNG_GROUP}));
            *reinterpret_cast<uint4 *>(residuals + offset) = group;
            tally.add(group, bytes_left);
        }
        uint32_t zero_groups = zero_groups_of_span(group, bytes_left);
        if (threadIdx.x % IP_PNG_SPAN_GROUPS == 0)
            shared.zero_groups[offset / IP_PNG_SPAN] = static_cast<uint16_t>(zero_groups);
        x += samples_a_round;
        y += rows_a_round + (x >= row_bytes);
        x -= x >= row_bytes ? pitch : 0;
    }
    return tally;
}

__device__ __forceinline__ void add_tally(Tally tally, Shared &shared) {
    uint32_t sum = warp_sum(tally.sum), weighted = warp_sum(static_cast<uint32_t>(tally.weighted % IP_ADLER_MODULUS));
    // Each byte's lowest bit came from its neighbour, and says nothing about the reach.
    uint32_t spread = tally.spread | tally.spread >> 16;
    spread = (spread | spread >> 8) & 0xFE;
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        spread |= __shfl_xor_sync(ALL_LANES, spread, distance);
    if (threadIdx.x % WARP == 0) {
        atomicAdd(&shared.sum, sum);
        atomicAdd(&shared.weighted, weighted);
        atomicOr(&shared.census.spread, spread);
    }
}

// Moves their bytes from the literals' counts to the matches'.
__device__ __forceinline__ void count_repeats(uint4 group, uint32_t step, uint32_t *counts) {
    uint32_t repeated = repeated_bytes(group);
    for (uint32_t starts = ip_png_stretch_starts(repeated); starts; starts &= starts - 1) {
        int first = ip_png_lowest_bit(starts), length = ip_png_stretch_length(repeated, first);
        atomicSub(&counts[byte_of(group, first)], step * length);
        atomicAdd(&counts[ip_png_match_symbol(length)], step);
    }
}

// A thread counts the runs and the sampled groups of one span.
__device__ __forceinline__ void count_symbols(const Strip &strip, Shared &shared) {
    int span = static_cast<int>(threadIdx.x);
    bool exists = span * IP_PNG_SPAN < strip.size;
    uint32_t zero_groups = exists ? shared.zero_groups[span] : 0;
    int literal_groups = strip.size / IP_PNG_GROUP - block_exclusive_sum<STRIP_THREADS>(__popc(zero_groups)).total;
    uint32_t *counts = shared.census.counts;
    for (uint32_t starts = ip_png_stretch_starts(zero_groups); starts; starts &= starts - 1) {
        atomicAdd(&counts[0], 1U);
        atomicAdd(&counts[ip_png_run_symbol(ip_png_stretch_length(zero_groups, ip_png_lowest_bit(starts)))], 1U);
    }
    int step = ip_png_sampling_step(literal_groups), repeated = 0;
    uint32_t sampled = exists ? ip_png_sampled_groups(span, step, zero_groups, strip.size) : 0;
    const uint4 *groups = reinterpret_cast<const uint4 *>(strip.residuals()) + span * IP_PNG_SPAN_GROUPS;
    for (uint32_t left = sampled; left; left &= left - 1) {
        uint4 group = groups[ip_png_lowest_bit(left)];
#pragma unroll
        for (int i = 0; i < IP_PNG_GROUP; i++)
            atomicAdd(&counts[byte_of(group, i)], static_cast<uint32_t>(step));
        repeated += __popc(repeated_bytes(group) & ~zero_bytes(group));
    }
    bool has_repeats = ip_png_repeats_pay(block_exclusive_sum<STRIP_THREADS>(repeated).total, step, literal_groups);
    for (uint32_t left = has_repeats ? sampled : 0; left; left &= left - 1)
        count_repeats(groups[ip_png_lowest_bit(left)], step, counts);
    if (span == 0) {
        shared.census.literal_groups = literal_groups;
        shared.census.has_repeats = has_repeats;
    }
}

__global__ void __launch_bounds__(STRIP_THREADS, 2) png_filter(const __grid_constant__ Batch batch) {
    __shared__ Shared shared;
    constexpr unsigned CENSUS_WORDS = sizeof(ip_png_census) / sizeof(uint32_t);
    auto *census_words = reinterpret_cast<uint32_t *>(&shared.census);
    for (unsigned word = threadIdx.x; word < CENSUS_WORDS; word += STRIP_THREADS)
        census_words[word] = 0;
    if (threadIdx.x == 0)
        shared.sum = shared.weighted = 0;
    __syncthreads();

    Strip strip = strip_of_block(batch);
    add_tally(filter_strip(strip, shared), shared);
    __syncthreads();
    count_symbols(strip, shared);
    __syncthreads();

    for (unsigned word = threadIdx.x; word < CENSUS_WORDS; word += STRIP_THREADS)
        reinterpret_cast<uint32_t *>(batch.censuses + blockIdx.x)[word] = census_words[word];
    if (threadIdx.x == 0) {
        size_t bytes_after = strip.image.stream_bytes - size_t{strip.index} * IP_PNG_STRIP - strip.size;
        ip_adler_share share = ip_adler_share_of(shared.sum, shared.weighted, bytes_after);
        batch.results[blockIdx.x] = {0, static_cast<uint16_t>(share.sum), static_cast<uint16_t>(share.weighted)};
    }
}

} // namespace

void enqueue_filter(const Batch &batch, void *stream) {
    enqueue(png_filter, {batch.strips.total(), STRIP_THREADS}, stream, batch);
}

} // namespace png::encode
