// A thread for each target pixel: the way out for the few passes that the tiled kernels cannot take.
#pragma once

#include "common/launch.cuh"
#include "resize/resize.h"

constexpr int GATHER_THREADS = 128;

template <bool AlongRows, int Channels>
__global__ void __launch_bounds__(GATHER_THREADS)
    resize_each_pixel(const ip_task *__restrict__ tasks, const __grid_constant__ TileMap map) {
    Tile tile = find_tile(map, blockIdx.x);
    const ip_task &task = tasks[tile.image];
    size_t index = static_cast<size_t>(tile.index) * GATHER_THREADS + threadIdx.x, width = task.target.shape.width;
    int x = static_cast<int>(index % width), y = static_cast<int>(index / width);
    if (y >= task.target.shape.height)
        return;
    const auto *pass = static_cast<const ip_resize_pass *>(task.constants);
    const ip_taps *taps = ip_taps_at(pass, AlongRows ? x : y);
    const uint8_t *source = ip_row(&task.source, AlongRows ? y + pass->across : taps->first) +
                            (AlongRows ? taps->first : x + pass->across) * Channels;
    ip_resize_pixel(taps, source, AlongRows ? Channels : task.source.stride, Channels,
                    ip_row(&task.target, y) + x * Channels);
}

// Runs the images to which `tiled` gives no blocks.
template <bool AlongRows, int Channels>
void resize_the_rest(const ip_launch *launch, const TileMap &tiled) {
    TileMap map = map_tiles(launch->count, [&](int i) {
        ip_shape shape = launch->steps[i]->target;
        size_t pixels = static_cast<size_t>(shape.width) * shape.height;
        return tiled.first[i + 1] > tiled.first[i] ? 0 : ip_divide_up(pixels, GATHER_THREADS);
    });
    enqueue(resize_each_pixel<AlongRows, Channels>, {map.total(), GATHER_THREADS}, launch->stream, launch->tasks, map);
}
