// Reduce: from a thread's registers through warp shuffles and shared memory to one atomic for each block and figure.
#include "common/groups.cuh"
#include "common/separate.cuh"
#include "stats/stats.h"

namespace {

constexpr int THREADS = 256, WARPS = THREADS / WARP;
// A warp's sum of squares, at most 32 * 32 * 16 * 255 * 255, fits 32 bits.
constexpr uint32_t MOST_TURNS = 32;

template <int Channels>
constexpr int IN_FLIGHT = Channels == 1 ? 4 : 2;

struct Figures {
    uint32_t sum = 0, squares = 0;
    uint32_t largest = 0, smallest = ~0U; // in the high byte of either half; there is no such instruction for bytes

    __device__ __forceinline__ void add(uint32_t samples, uint32_t wanted) {
        uint32_t or_zero = samples & wanted, or_full = samples | ~wanted;
        sum = __dp4a(or_zero, 0x01010101U, sum);
        squares = __dp4a(or_zero, or_zero, squares);
        largest = __vmaxu2(__vmaxu2(largest, or_zero), or_zero << 8);
        smallest = __vminu2(__vminu2(smallest, or_full), or_full << 8);
    }

    __device__ __forceinline__ uint32_t word(int which) const {
        uint32_t extreme = which == IP_STATS_MAXIMUM ? largest : ~smallest;
        return which == IP_STATS_SUM       ? sum
               : which == IP_STATS_SQUARES ? squares
                                           : max(extreme >> 24, extreme >> 8 & 255);
    }
};

template <int Channels, bool Whole>
__device__ __forceinline__ void add_group(Figures *figures, const Packed<Channels> &group, int pixels) {
#pragma unroll
    for (int first = 0; first < VECTOR; first += 4) {
        uint32_t wanted = Whole ? ~0U : __funnelshift_lc(~0U, 0, 8 * max(pixels - first, 0)), channels[Channels];
        separate_channels<Channels>(group.words + first * Channels / 4, channels);
#pragma unroll
        for (int c = 0; c < Channels; c++)
            figures[c].add(channels[c], wanted);
    }
}

template <int Channels>
__device__ __forceinline__ void add_totals(const Figures *figures, const ip_task &task, bool counts_pixels) {
    constexpr int WORDS = Channels * IP_STATS_WORDS;
    __shared__ uint32_t by_warp[WORDS][WARPS];
#pragma unroll
    for (int word = 0; word < WORDS; word++) {
        if (word % IP_STATS_WORDS == IP_STATS_COUNT)
            continue;
        uint32_t value = figures[word / IP_STATS_WORDS].word(word % IP_STATS_WORDS);
#pragma unroll
        for (int distance = WARP / 2; distance > 0; distance /= 2) {
            uint32_t other = __shfl_xor_sync(ALL_LANES, value, distance);
            value = ip_stats_word_adds(word) ? value + other : max(value, other);
        }
        if (threadIdx.x % WARP == 0)
            by_warp[word][threadIdx.x / WARP] = value;
    }
    __syncthreads();
    int word = threadIdx.x;
    if (word >= WORDS)
        return;
    auto *total = reinterpret_cast<unsigned long long *>(task.measurement) + word;
    if (word % IP_STATS_WORDS == IP_STATS_COUNT) {
        if (counts_pixels)
            *total = static_cast<uint64_t>(task.source.shape.width) * task.source.shape.height;
        return;
    }
    unsigned long long value = 0;
    for (uint32_t part : by_warp[word])
        value = ip_merged_stats_word(word, value, part);
    if (ip_stats_word_adds(word))
        atomicAdd(total, value);
    else
        atomicMax(total, value);
}

template <int Channels>
__global__ void __launch_bounds__(THREADS)
    stats_kernel(const __grid_constant__ TileMap tiles, const ip_task *tasks, uint32_t groups_a_block) {
    constexpr int GROUPS = IN_FLIGHT<Channels>;
    Tile tile = find_tile(tiles, blockIdx.x);
    const ip_image source = tasks[tile.image].source;
    uint32_t columns = groups_in_row(source.shape), first = tile.index * groups_a_block + threadIdx.x;
    uint32_t end = min((tile.index + 1) * groups_a_block, columns * source.shape.height);
    uint32_t y = first / columns, column = first % columns, y_step = THREADS / columns, column_step = THREADS % columns;
    Figures figures[Channels];
    for (; first < end; first += GROUPS * THREADS) {
        Packed<Channels> groups[GROUPS] = {};
        int pixels[GROUPS];
#pragma unroll
        for (int i = 0; i < GROUPS; i++) {
            pixels[i] = first + i * THREADS < end ? source.shape.width - static_cast<int>(column * VECTOR) : 0;
            if (pixels[i])
                groups[i] = load_packed<Channels>(ip_row(&source, y) + column * VECTOR * Channels);
            column += column_step;
            y += y_step + (column >= columns);
            column -= column >= columns ? columns : 0;
        }
#pragma unroll
        for (int i = 0; i < GROUPS; i++) {
            if (pixels[i] >= VECTOR)
                add_group<Channels, true>(figures, groups[i], VECTOR);
            else
                add_group<Channels, false>(figures, groups[i], pixels[i]);
        }
    }
    add_totals<Channels>(figures, tasks[tile.image], tile.index == 0);
}

} // namespace

void ip_stats_launch(const ip_launch *launch) {
    size_t total = groups_of_batch(launch);
    // Many blocks for each multiprocessor, so that the last wave is a small part of the whole.
    size_t turns = ip_round_up(total / (64 * static_cast<size_t>(launch->multiprocessors) * THREADS) + 1, 8);
    auto groups_a_block = static_cast<uint32_t>(ip_min_size(turns, MOST_TURNS) * THREADS);
    TileMap tiles =
        map_tiles(launch->count, [&](int i) { return ip_divide_up(groups_of_image(launch, i), groups_a_block); });
    with_channels(launch->host_tasks[0].source.shape.channels, [&](auto channels) {
        enqueue(stats_kernel<decltype(channels)::value>, {tiles.total(), THREADS}, launch->stream, tiles, launch->tasks,
                groups_a_block);
    });
}
