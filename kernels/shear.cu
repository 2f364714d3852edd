// A thread makes a run of samples of one line, which share their weights, their tones and most of their taps.
#include "common/launch.cuh"
#include "deskew/shear.h"

namespace {

constexpr int THREADS = 256, RUN = 16;

// `tone(after)` is what lies beyond either end of the line, and is asked only where the run needs it.
template <typename Tone, typename Store>
__device__ __forceinline__ void slide_run(const uint8_t *line, ptrdiff_t step, int length, ip_shear_taps taps,
                                          int start, Tone tone, Store store) {
    int first = start + taps.first;
    int before = first < 0 ? tone(false) : 0, after = first + RUN + 3 > length ? tone(true) : 0, levels[RUN + 3];
#pragma unroll
    for (int i = 0; i < RUN + 3; i++)
        levels[i] = first + i < 0 ? before : first + i >= length ? after : line[(first + i) * step];
#pragma unroll
    for (int i = 0; i < RUN; i++)
        store(i,
              ip_shear_level(static_cast<int16_t>(taps.weights[0] * levels[i] + taps.weights[1] * levels[i + 1] +
                                                  taps.weights[2] * levels[i + 2] + taps.weights[3] * levels[i + 3])));
}

// How many threads lie side by side, and how many such rows there are.
template <bool OfRows>
__host__ __device__ uint2 threads_for(const ip_shape &target) {
    return OfRows ? make_uint2((target.width + RUN - 1U) / RUN * target.channels, target.height)
                  : make_uint2(target.width * target.channels, (target.height + RUN - 1U) / RUN);
}

template <bool OfRows>
__global__ void __launch_bounds__(THREADS) slide_kernel(const __grid_constant__ TileMap tiles, const ip_task *tasks) {
    const Tile tile = find_tile(tiles, blockIdx.x);
    const ip_image source = tasks[tile.image].source, target = tasks[tile.image].target;
    const ip_shear shear = *static_cast<const ip_shear *>(tasks[tile.image].constants);
    const uint2 threads = threads_for<OfRows>(target.shape);
    const uint32_t index = tile.index * THREADS + threadIdx.x;
    const int channels = source.shape.channels, channel = static_cast<int>(index % threads.x) % channels;
    const int x = static_cast<int>(index % threads.x) / channels * (OfRows ? RUN : 1);
    const int y = static_cast<int>(index / threads.x) * (OfRows ? 1 : RUN);
    if (y >= target.shape.height)
        return;
    uint8_t *results = ip_row(&target, y) + x * channels + channel;
    if constexpr (OfRows) {
        uint32_t words[RUN / 4] = {};
        slide_run(
            ip_row(&source, y) + channel, channels, source.shape.width, ip_shear_taps_at(&shear, y), x,
            [&](bool right) { return ip_tone_beside(&shear, &source, right, y, channel); },
            [&](int i, uint8_t level) {
                words[i / 4] |= uint32_t{level} << i % 4 * 8;
                if (channels > 1 && x + i < target.shape.width)
                    results[i * channels] = level;
            });
        if (channels == 1)
            *reinterpret_cast<uint4 *>(results) = make_uint4(words[0], words[1], words[2], words[3]);
    } else {
        slide_run(
            source.pixels + x * channels + channel, static_cast<ptrdiff_t>(source.stride), source.shape.height,
            ip_shear_taps_at(&shear, x), y,
            [&](bool under) { return ip_tone_over_or_under(&shear, &source, under, x, channel); },
            [&](int i, uint8_t level) {
                if (y + i < target.shape.height)
                    results[i * target.stride] = level;
            });
    }
}

template <bool OfRows>
void launch_slide(const ip_launch *launch) {
    TileMap tiles = map_tiles(launch->count, [&](int i) {
        uint2 threads = threads_for<OfRows>(launch->steps[i]->target);
        return ip_divide_up(size_t{threads.x} * threads.y, THREADS);
    });
    enqueue(slide_kernel<OfRows>, {tiles.total(), THREADS}, launch->stream, tiles, launch->tasks);
}

} // namespace

void ip_slide_rows_launch(const ip_launch *launch) {
    launch_slide<true>(launch);
}

void ip_slide_columns_launch(const ip_launch *launch) {
    launch_slide<false>(launch);
}
