// The histogram and the statistics of 16-bit images. Their counters are too many or too wide for the 8-bit kernels.
#include "common/pixel_16.cuh"
#include "common/scan.cuh"
#include "histogram/histogram.h"
#include "stats/stats.h"

namespace {

using Word = unsigned long long;

__device__ __forceinline__ Word *word_at(const ip_task &task, int index) {
    return reinterpret_cast<Word *>(task.measurement) + index;
}

// A run of one level is added at once, and by one lane where a whole warp ends on it, since flat areas would otherwise
// queue at one counter.
template <int Channels>
__global__ void __launch_bounds__(PixelTile::THREADS)
    count_levels(const ip_task *__restrict__ tasks, const __grid_constant__ TileMap map) {
    Tile tile = find_tile(map, blockIdx.x);
    const ip_task task = tasks[tile.image];
    PixelTile column(tile.index, task.source.shape);
    for (int c = 0; c < Channels; c++) {
        int level = 0, run = 0;
        for (int y = column.first; y < column.end; y++, run++) {
            int next = ip_pixel_16(&task.source, column.x, y, Channels)[c];
            if (run && next != level) {
                atomicAdd(word_at(task, c * IP_LEVELS_16 + level), static_cast<Word>(run));
                run = 0;
            }
            level = next;
        }
        if (__all_sync(ALL_LANES, level == __shfl_sync(ALL_LANES, level, 0))) {
            run = warp_sum(run);
            run = threadIdx.x % WARP ? 0 : run;
        }
        if (run)
            atomicAdd(word_at(task, c * IP_LEVELS_16 + level), static_cast<Word>(run));
    }
}

// A block's sums fit 32 bits, since each of their terms fits 16.
constexpr int SUM_THREADS = 256, BLOCK_PIXELS = 1 << 16;

__host__ __device__ uint32_t pieces_across(ip_shape shape) {
    return (shape.width + BLOCK_PIXELS - 1U) / BLOCK_PIXELS;
}

__host__ __device__ int rows_of_a_block(ip_shape shape) {
    return ip_clamp(BLOCK_PIXELS / shape.width, 1, 64);
}

__device__ __forceinline__ uint32_t warp_maximum(uint32_t value) {
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value = max(value, __shfl_xor_sync(ALL_LANES, value, distance));
    return value;
}

template <int Channels>
__global__ void __launch_bounds__(SUM_THREADS)
    sum_levels(const ip_task *__restrict__ tasks, const __grid_constant__ TileMap map) {
    Tile tile = find_tile(map, blockIdx.x);
    const ip_task task = tasks[tile.image];
    ip_shape shape = task.source.shape;
    int left = static_cast<int>(tile.index % pieces_across(shape)) * BLOCK_PIXELS;
    int top = static_cast<int>(tile.index / pieces_across(shape)) * rows_of_a_block(shape);
    int right = min(left + BLOCK_PIXELS, shape.width), bottom = min(top + rows_of_a_block(shape), shape.height);
    ip_level_sums sums[Channels] = {};
    for (int y = top; y < bottom; y++)
        for (int x = left + static_cast<int>(threadIdx.x); x < right; x += SUM_THREADS)
#pragma unroll
            for (int c = 0; c < Channels; c++)
                ip_add_level(&sums[c], ip_pixel_16(&task.source, x, y, Channels)[c]);
#pragma unroll
    for (int c = 0; c < Channels; c++) {
        ip_level_sums all = {warp_sum(sums[c].sum), warp_sum(sums[c].low_squares), warp_sum(sums[c].high_squares),
                             warp_maximum(sums[c].maximum), warp_maximum(sums[c].inverted_minimum)};
        if (threadIdx.x % WARP)
            continue;
        Word *words = word_at(task, c * IP_STATS_WORDS);
        if (threadIdx.x == 0)
            atomicAdd(words + IP_STATS_COUNT, static_cast<Word>((right - left) * (bottom - top)));
        atomicAdd(words + IP_STATS_SUM, Word{all.sum});
        atomicAdd(words + IP_STATS_SQUARES, Word{all.low_squares});
        atomicAdd(word_at(task, IP_STATS_HIGH_SQUARES + c), Word{all.high_squares});
        atomicMax(words + IP_STATS_MAXIMUM, Word{all.maximum});
        atomicMax(words + IP_STATS_INVERTED_MINIMUM, Word{all.inverted_minimum});
    }
}

} // namespace

void ip_histogram_16_launch(const ip_launch *launch) {
    TileMap map = PixelTile::map(launch);
    with_channels(launch->steps[0]->source.channels, [&](auto channels) {
        enqueue(count_levels<decltype(channels)::value>, {map.total(), PixelTile::THREADS}, launch->stream,
                launch->tasks, map);
    });
}

void ip_stats_16_launch(const ip_launch *launch) {
    TileMap map = map_tiles(launch->count, [&](int i) {
        ip_shape shape = launch->steps[i]->source;
        return pieces_across(shape) * ip_divide_up(shape.height, rows_of_a_block(shape));
    });
    with_channels(launch->steps[0]->source.channels, [&](auto channels) {
        enqueue(sum_levels<decltype(channels)::value>, {map.total(), SUM_THREADS}, launch->stream, launch->tasks, map);
    });
}
