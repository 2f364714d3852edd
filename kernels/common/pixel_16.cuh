// The kernel of a scalar function on 16-bit images: see filters/shared/pixel_16.h.
#pragma once

#include "common/launch.cuh"
#include "shared/pixel_16.h"

// A thread makes a short column, so that a window's rows and a transposed source's sectors are used again from cache.
struct PixelTile {
    static constexpr int WIDTH = 128, THREAD_ROWS = 8, THREADS = 2 * WIDTH, HEIGHT = THREAD_ROWS * THREADS / WIDTH;
    int x, first, end;

    __device__ PixelTile(uint32_t index, ip_shape shape) {
        uint32_t across = (shape.width + WIDTH - 1U) / WIDTH;
        x = static_cast<int>(index % across * WIDTH + threadIdx.x % WIDTH);
        first = static_cast<int>(index / across * HEIGHT + threadIdx.x / WIDTH * THREAD_ROWS);
        end = x < shape.width ? min(first + THREAD_ROWS, shape.height) : first;
    }

    static TileMap map(const ip_launch *launch) {
        return map_tiles(launch->count, [&](int i) {
            ip_shape shape = launch->steps[i]->target;
            return ip_divide_up(shape.width, WIDTH) * ip_divide_up(shape.height, HEIGHT);
        });
    }
};

template <typename Function, int Channels>
__global__ void __launch_bounds__(PixelTile::THREADS)
    each_pixel_16(const ip_task *__restrict__ tasks, const __grid_constant__ TileMap map) {
    Tile tile = find_tile(map, blockIdx.x);
    const ip_task task = tasks[tile.image];
    PixelTile column(tile.index, task.target.shape);
#pragma unroll 1
    for (int y = column.first; y < column.end; y++)
        Function::make(&task, column.x, y, Channels);
}

template <typename Function>
void launch_each_pixel_16(const ip_launch *launch) {
    TileMap map = PixelTile::map(launch);
    with_channels(launch->steps[0]->source.channels, [&](auto channels) {
        enqueue(each_pixel_16<Function, decltype(channels)::value>, {map.total(), PixelTile::THREADS}, launch->stream,
                launch->tasks, map);
    });
}

#define IP_DEFINE_FUNCTION_16(name)                                                                                    \
    namespace {                                                                                                        \
    struct name##_function_16 {                                                                                        \
        static __device__ __forceinline__ void make(const ip_task *task, int x, int y, int channels) {                 \
            ip_##name##_16(task, x, y, channels);                                                                      \
        }                                                                                                              \
    };                                                                                                                 \
    }

#define IP_DEFINE_LAUNCH_16(name)                                                                                      \
    IP_DEFINE_FUNCTION_16(name)                                                                                        \
    void ip_##name##_16_launch(const ip_launch *launch) {                                                              \
        launch_each_pixel_16<name##_function_16>(launch);                                                              \
    }
