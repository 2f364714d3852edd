// A block walks down a band of one channel. Its threads keep the columns' sums, and a scan along the row gives the
// boxes'.
#include "common/scan.cuh"
#include "threshold/adaptive.h"

#include <type_traits>

namespace {

constexpr int THREADS = 256, FEW_COLUMNS = 4, MANY_COLUMNS = 16; // a thread
static_assert(THREADS * MANY_COLUMNS > 4 * IP_ADAPTIVE_MAX_RADIUS);

struct Tiling {
    int width, height; // of a tile
    uint32_t across, down;

    // A box reaches `radius` columns each way, and a difference of totals one more.
    __host__ __device__ Tiling(ip_shape shape, int radius, int span)
        : width(span - 2 * radius - 1), height(ip_max(32, 2 * radius)), across((shape.width + width - 1U) / width),
          down((shape.height + height - 1U) / height) {}
};

// Against bank conflicts.
__device__ __forceinline__ int spaced(int index) {
    return index + index / WARP;
}

template <typename Sample, int Columns>
__global__ void __launch_bounds__(THREADS)
    adaptive_kernel(const __grid_constant__ TileMap tiles, const ip_task *tasks) {
    using Sum = std::conditional_t<sizeof(Sample) == 1, uint32_t, unsigned long long>;
    constexpr int SPAN = THREADS * Columns;
    __shared__ Sum totals[SPAN + SPAN / WARP];
    const Tile tile = find_tile(tiles, blockIdx.x);
    const ip_image source = tasks[tile.image].source, target = tasks[tile.image].target;
    const ip_adaptive box = *static_cast<const ip_adaptive *>(tasks[tile.image].constants);
    const ip_shape shape = source.shape;
    const Tiling tiling(shape, box.radius, SPAN);
    const int channel = static_cast<int>(tile.index % shape.channels), thread = static_cast<int>(threadIdx.x);
    const int left = static_cast<int>(tile.index / shape.channels % tiling.across) * tiling.width;
    const int top = static_cast<int>(tile.index / shape.channels / tiling.across) * tiling.height;
    auto row_at = [&](int y) {
        return reinterpret_cast<const Sample *>(ip_row(&source, ip_clamp(y, 0, shape.height - 1))) + channel;
    };

    int places[Columns], columns[Columns] = {};
#pragma unroll
    for (int i = 0; i < Columns; i++)
        places[i] = ip_clamp(left - box.radius - 1 + thread * Columns + i, 0, shape.width - 1) * shape.channels;
    for (int y = top - box.radius - 1; y < top + box.radius; y++) {
        const Sample *entering = row_at(y);
#pragma unroll
        for (int i = 0; i < Columns; i++)
            columns[i] += entering[places[i]];
    }
    for (int y = top; y < min(top + tiling.height, shape.height); y++) {
        const Sample *entering = row_at(y + box.radius), *leaving = row_at(y - box.radius - 1), *levels = row_at(y);
        Sum total = 0;
#pragma unroll
        for (int i = 0; i < Columns; i++)
            total += columns[i] += entering[places[i]] - leaving[places[i]];
        // Its barrier also ends the reading of the last row's totals.
        total = block_exclusive_sum<THREADS>(total).before;
#pragma unroll
        for (int i = 0; i < Columns; i++)
            totals[spaced(thread * Columns + i)] = total += columns[i];
        __syncthreads();
        Sample *results = reinterpret_cast<Sample *>(ip_row(&target, y)) + channel;
        for (int x = thread; x < min(tiling.width, shape.width - left); x += THREADS) {
            int at = (left + x) * shape.channels, level = levels[at];
            Sum sum = totals[spaced(x + 2 * box.radius + 1)] - totals[spaced(x)];
            bool above = sizeof(Sample) == 1 ? ip_is_above_mean(box, level, static_cast<int>(sum))
                                             : ip_is_above_mean_16(box, level, static_cast<int64_t>(sum));
            results[at] = static_cast<Sample>(channel == ip_color_channels(shape.channels) ? level : above ? -1 : 0);
        }
    }
}

template <int Columns>
void launch_columns(const ip_launch *launch, int radius) {
    TileMap tiles = map_tiles(launch->count, [&](int i) {
        ip_shape shape = launch->steps[i]->source;
        Tiling tiling(shape, radius, THREADS * Columns);
        return tiling.across * tiling.down * shape.channels;
    });
    bool wide = launch->steps[0]->source.sample == IP_U16;
    enqueue(wide ? adaptive_kernel<uint16_t, Columns> : adaptive_kernel<uint8_t, Columns>, {tiles.total(), THREADS},
            launch->stream, tiles, launch->tasks);
}

} // namespace

void ip_adaptive_launch(const ip_launch *launch) {
    int radius = ip_stencil_radius(launch->steps[0]->constants);
    if (8 * radius < THREADS * FEW_COLUMNS)
        launch_columns<FEW_COLUMNS>(launch, radius);
    else
        launch_columns<MANY_COLUMNS>(launch, radius);
}
