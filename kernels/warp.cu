// A thread makes four target pixels, which fill whole words. A warp covers 32x4 pixels, so that it reads few cache
// lines at any angle.
#include "affine/warp.h"
#include "common/launch.cuh"

namespace {

constexpr int RUN = 4, THREADS = 256;

template <ip_warp_method Method>
struct Tiling {
    // Stepping cannot start in the middle of a row, so there a thread makes all of it.
    static constexpr bool WHOLE_ROWS = Method == IP_WARP_STEPPED;
    static constexpr int RUNS = WHOLE_ROWS ? 1 : 8, ROWS = THREADS / RUNS;

    static __host__ __device__ uint32_t across(int width) {
        return WHOLE_ROWS ? 1 : (width + RUNS * RUN - 1U) / (RUNS * RUN);
    }
};

template <ip_warp_method Method, int Channels>
__global__ void __launch_bounds__(THREADS, 2)
    warp_pixels(const ip_task *__restrict__ tasks, const __grid_constant__ TileMap map) {
    using Tiles = Tiling<Method>;
    Tile tile = find_tile(map, blockIdx.x);
    const ip_task &task = tasks[tile.image];
    int width = task.target.shape.width;
    int first = (tile.index % Tiles::across(width) * Tiles::RUNS + threadIdx.x % Tiles::RUNS) * RUN;
    int y = tile.index / Tiles::across(width) * Tiles::ROWS + threadIdx.x / Tiles::RUNS;
    if (first >= width || y >= task.target.shape.height)
        return;
    const auto *warp = static_cast<const ip_warp *>(task.constants);
    const ip_image source = task.source;
    ip_point cursor = ip_warp_row_start(warp + 1, y, Method);
    do {
        uint32_t words[Channels] = {};
#pragma unroll
        for (int i = 0; i < RUN; i++) {
            int x = min(first + i, width - 1), shift = 8 * (i * Channels % 4);
            uint32_t pixel = ip_warped_word(warp, warp + 1, &source, width, x, y, &cursor, Method, Channels);
            words[i * Channels / 4] |= pixel << shift;
            if (shift + 8 * Channels > 32)
                words[i * Channels / 4 + 1] |= pixel >> (32 - shift);
        }
        auto *target = reinterpret_cast<uint32_t *>(ip_row(&task.target, y) + first * Channels);
#pragma unroll
        for (int i = 0; i < Channels; i++)
            if (first * Channels + 4 * i < width * Channels)
                target[i] = words[i];
        first += RUN;
    } while (Tiles::WHOLE_ROWS && first < width);
}

template <ip_warp_method Method>
void launch_method(const ip_launch *launch) {
    TileMap map = map_tiles(launch->count, [&](int i) {
        ip_shape shape = launch->steps[i]->target;
        return Tiling<Method>::across(shape.width) * ip_divide_up(shape.height, Tiling<Method>::ROWS);
    });
    with_channels(launch->steps[0]->source.channels, [&](auto channels) {
        enqueue(warp_pixels<Method, decltype(channels)::value>, {map.total(), THREADS}, launch->stream, launch->tasks,
                map);
    });
}

} // namespace

void ip_warp_launch(const ip_launch *launch) {
    ip_gpu_launcher *const by_method[] = {launch_method<IP_WARP_LISTED>, launch_method<IP_WARP_FIXED>,
                                          launch_method<IP_WARP_STEPPED>, launch_method<IP_WARP_BILINEAR>,
                                          launch_method<IP_WARP_BICUBIC>};
    by_method[launch->steps[0]->variant](launch);
}
