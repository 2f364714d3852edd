// A block counts a tile's channel and turns the counts into its table. Then a thread blends four tables for a sample.
#include "clahe/clahe.h"
#include "common/pixel_16.cuh"
#include "common/scan.cuh"

namespace {

constexpr int THREADS = 256;

template <typename Sample>
__device__ __forceinline__ Sample *samples_of(const ip_image &image, int y) {
    return reinterpret_cast<Sample *>(ip_row(&image, y));
}

template <typename Sample>
__device__ __forceinline__ void count_tile(const ip_image &source, const ip_clahe &clahe, int index, uint32_t *counts) {
    const ip_shape shape = source.shape;
    int left = index % clahe.tiles * clahe.tile_width, top = index / clahe.tiles % clahe.tiles * clahe.tile_height;
    int channel = index / (clahe.tiles * clahe.tiles);
    for (int y = static_cast<int>(threadIdx.x / WARP); y < clahe.tile_height; y += THREADS / WARP) {
        const Sample *row = samples_of<Sample>(source, ip_reflect(top + y, shape.height)) + channel;
#pragma unroll 4
        for (int x = static_cast<int>(threadIdx.x % WARP); x < clahe.tile_width; x += WARP)
            atomicAdd(counts + row[ip_reflect(left + x, shape.width) * shape.channels], 1U);
    }
}

// The counts of 16-bit samples do not fit shared memory, so they lie where their table will.
template <typename Sample>
__global__ void __launch_bounds__(THREADS) tables_kernel(const __grid_constant__ TileMap tiles, const ip_task *tasks) {
    constexpr uint32_t LEVELS = 1U << 8 * sizeof(Sample);
    __shared__ uint32_t few_counts[THREADS];
    const Tile tile = find_tile(tiles, blockIdx.x);
    const ip_task task = tasks[tile.image];
    const ip_clahe clahe = *static_cast<const ip_clahe *>(task.constants);
    uint32_t *table = static_cast<uint32_t *>(task.scratch) + size_t{tile.index} * LEVELS;
    uint32_t *counts = LEVELS == THREADS ? few_counts : table;
    for (uint32_t level = threadIdx.x; level < LEVELS; level += THREADS)
        counts[level] = 0;
    __syncthreads();
    count_tile<Sample>(task.source, clahe, static_cast<int>(tile.index), counts);
    __syncthreads();

    constexpr uint32_t RUN = LEVELS / THREADS;
    const uint32_t first = threadIdx.x * RUN;
    uint32_t own = 0;
    for (uint32_t level = first; level < first + RUN; level++)
        own += ip_clahe_limited(&clahe, counts[level]);
    BlockSum<uint32_t> sum = block_exclusive_sum<THREADS>(own);
    const ip_clahe_spread spread = ip_clahe_spread_of(&clahe, clahe.tile_width * clahe.tile_height - sum.total);
    for (uint32_t level = first; level < first + RUN; level++) {
        sum.before += ip_clahe_limited(&clahe, counts[level]);
        table[level] = ip_clahe_entry(&clahe, spread, level, sum.before);
    }
}

template <typename Sample>
__global__ void __launch_bounds__(PixelTile::THREADS)
    blend_kernel(const __grid_constant__ TileMap tiles, const ip_task *tasks) {
    const Tile tile = find_tile(tiles, blockIdx.x);
    const ip_task task = tasks[tile.image];
    const ip_clahe clahe = *static_cast<const ip_clahe *>(task.constants);
    const ip_shape shape = task.source.shape;
    const PixelTile column(tile.index, shape);
    const ip_clahe_between columns = ip_clahe_tiles_at(&clahe, column.x, clahe.per_tile_width);
    for (int y = column.first; y < column.end; y++) {
        const ip_clahe_between rows = ip_clahe_tiles_at(&clahe, y, clahe.per_tile_height);
        for (int channel = 0; channel < shape.channels; channel++) {
            int at = column.x * shape.channels + channel;
            int level = samples_of<Sample>(task.source, y)[at];
            if (channel < ip_color_channels(shape.channels)) {
                auto along = [&](int row) {
                    const uint32_t *entries = static_cast<const uint32_t *>(task.scratch) +
                                              (channel * clahe.tiles + row) * clahe.tiles * clahe.levels + level;
                    return ip_clahe_mixed(static_cast<float>(entries[columns.first * clahe.levels]),
                                          static_cast<float>(entries[columns.second * clahe.levels]), columns.share);
                };
                level = ip_clahe_rounded(&clahe, ip_clahe_mixed(along(rows.first), along(rows.second), rows.share));
            }
            samples_of<Sample>(task.target, y)[at] = static_cast<Sample>(level);
        }
    }
}

template <typename Sample>
void launch_samples(const ip_launch *launch) {
    TileMap tables = map_tiles(launch->count, [&](int i) {
        int tiles = static_cast<const ip_clahe *>(launch->steps[i]->constants)->tiles;
        return tiles * tiles * ip_color_channels(launch->steps[i]->source.channels);
    });
    TileMap runs = PixelTile::map(launch);
    enqueue(tables_kernel<Sample>, {tables.total(), THREADS}, launch->stream, tables, launch->tasks);
    enqueue(blend_kernel<Sample>, {runs.total(), PixelTile::THREADS}, launch->stream, runs, launch->tasks);
}

} // namespace

void ip_clahe_launch(const ip_launch *launch) {
    if (launch->steps[0]->variant == IP_U16)
        launch_samples<uint16_t>(launch);
    else
        launch_samples<uint8_t>(launch);
}
