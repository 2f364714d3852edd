// A thread gathers four target pixels, which fill whole words.
#include "common/launch.cuh"
#include "resize/resize.h"

namespace {

constexpr int ROWS = 8, THREADS = ROWS * WARP, COLUMNS = 4 * WARP;

template <int Channels>
__global__ void __launch_bounds__(THREADS)
    nearest(const ip_task *__restrict__ tasks, const __grid_constant__ TileMap map) {
    Tile tile = find_tile(map, blockIdx.x);
    const ip_task &task = tasks[tile.image];
    int width = task.target.shape.width;
    uint32_t tiles_across = (width + COLUMNS - 1U) / COLUMNS;
    int x = tile.index % tiles_across * COLUMNS + threadIdx.x % WARP * 4;
    int y = tile.index / tiles_across * ROWS + threadIdx.x / WARP;
    if (x >= width || y >= task.target.shape.height)
        return;
    const int *columns = static_cast<const int *>(task.constants);
    const uint8_t *source = ip_row(&task.source, columns[width + y]);
    uint32_t words[Channels] = {};
#pragma unroll
    for (int i = 0; i < 4 * Channels; i++) {
        uint32_t sample = __ldg(source + __ldg(columns + min(x + i / Channels, width - 1)) * Channels + i % Channels);
        words[i / 4] |= sample << 8 * (i % 4);
    }
    auto *target = reinterpret_cast<uint32_t *>(ip_row(&task.target, y) + x * Channels);
#pragma unroll
    for (int i = 0; i < Channels; i++)
        if (x * Channels + 4 * i < width * Channels)
            target[i] = words[i];
}

} // namespace

void ip_nearest_launch(const ip_launch *launch) {
    TileMap map = map_tiles(launch->count, [&](int i) {
        ip_shape shape = launch->steps[i]->target;
        return ip_divide_up(shape.width, COLUMNS) * ip_divide_up(shape.height, ROWS);
    });
    with_channels(launch->steps[0]->source.channels, [&](auto channels) {
        enqueue(nearest<decltype(channels)::value>, {map.total(), THREADS}, launch->stream, launch->tasks, map);
    });
}
