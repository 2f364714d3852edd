// Map: each pixel goes through its profile's tables.
#include "common/colors.cuh"
#include "srgb/srgb.h"

namespace {

// The grid is too large for shared memory, and a picture uses a small part of it, which stays in the cache.
template <int Channels>
struct ByGrid : PixelMap<Channels, Channels> {
    static constexpr int GROUPS_A_THREAD = 1;
    const ip_grid_conversion *grid;

    __device__ explicit ByGrid(const ip_task &task) : grid(static_cast<const ip_grid_conversion *>(task.asset)) {}

    __device__ __forceinline__ Packed<Channels> operator()(const Packed<Channels> &group, GroupPlace) const {
        Packed<4> pixels = as_rgba(group);
#pragma unroll
        for (uint32_t &pixel : pixels.words)
            pixel = ip_convert_by_grid(grid, pixel);
        return from_rgba<Channels>(pixels);
    }
};

// A matrix's tables are larger than the pixels that a block of map_kernel sees. So here a block copies them to shared
// memory and goes through `rounds` groups a thread, each loaded while the one before is converted.
template <int Channels>
__global__ void __launch_bounds__(MAP_THREADS)
    matrix_kernel(const __grid_constant__ TileMap tiles, const ip_task *tasks, uint32_t rounds) {
    using Map = PixelMap<Channels, Channels>;
    __shared__ ip_matrix_conversion matrix;
    Tile tile = find_tile(tiles, blockIdx.x);
    const ip_task task = tasks[tile.image];
    int columns = static_cast<int>(groups_in_row<Map>(task.target.shape)), height = task.target.shape.height;
    auto load = [&](GroupPlace at) { return load_group<Map>(ip_row(&task.source, min(at.y, height - 1)), at.column); };

    uint32_t first = tile.index * rounds * MAP_THREADS, index = first + threadIdx.x;
    GroupPlace place = {static_cast<int>(index / columns), static_cast<int>(index % columns)};
    Packed<Channels> group = load(place);
    for (uint32_t i = threadIdx.x; i < sizeof matrix / VECTOR; i += MAP_THREADS)
        reinterpret_cast<uint4 *>(&matrix)[i] = __ldg(static_cast<const uint4 *>(task.asset) + i);
    __syncthreads();
    int32_t rows[3][4];
#pragma unroll
    for (int i = 0; i < 12; i++)
        rows[i / 4][i % 4] = matrix.rows[i / 4][i % 4];

    GroupPlace advance = {MAP_THREADS / columns, MAP_THREADS % columns};
    uint32_t groups_left = static_cast<uint32_t>(columns) * height - first;
    for (uint32_t left = min(rounds, (groups_left + MAP_THREADS - 1) / MAP_THREADS); left > 0; left--) {
        bool wraps = place.column + advance.column >= columns;
        GroupPlace next_place = {place.y + advance.y + wraps, place.column + advance.column - (wraps ? columns : 0)};
        Packed<Channels> next = left > 1 ? load(next_place) : group;
        store_group<Map>(task.target, place, pack_each<Channels>([&](int i) -> uint32_t {
                             int c = i % Channels;
                             auto light = [&](int of) { return matrix.light[of][group.byte(i - c + of)]; };
                             return c == 3 ? group.byte(i)
                                           : matrix.levels[ip_mixed_light(rows[c], light(0), light(1), light(2))];
                         }));
        place = next_place;
        group = next;
    }
}

template <int Channels>
void launch_matrix(const ip_launch *launch) {
    // As many rounds as leave each multiprocessor several turns of blocks.
    constexpr size_t BLOCKS_A_MULTIPROCESSOR = 32, FEWEST_ROUNDS = 4, MOST_ROUNDS = 16;
    auto groups_of = [&](int i) {
        const ip_shape &shape = launch->host_tasks[i].target.shape;
        return static_cast<size_t>(groups_in_row<PixelMap<Channels, Channels>>(shape)) * shape.height;
    };
    size_t groups = 0;
    for (int i = 0; i < launch->count; i++)
        groups += groups_of(i);
    size_t rounds = groups / (MAP_THREADS * BLOCKS_A_MULTIPROCESSOR * launch->multiprocessors);
    rounds = ip_min_size(ip_max_size(rounds, FEWEST_ROUNDS), MOST_ROUNDS);
    TileMap tiles = map_tiles(launch->count, [&](int i) { return ip_divide_up(groups_of(i), rounds * MAP_THREADS); });
    enqueue(matrix_kernel<Channels>, {tiles.total(), MAP_THREADS}, launch->stream, tiles, launch->tasks,
            static_cast<uint32_t>(rounds));
}

} // namespace

void ip_srgb_matrix_launch(const ip_launch *launch) {
    if (launch->host_tasks[0].source.shape.channels == 3)
        launch_matrix<3>(launch);
    else
        launch_matrix<4>(launch);
}

void ip_srgb_grid_launch(const ip_launch *launch) {
    if (launch->host_tasks[0].source.shape.channels == 3)
        launch_map<ByGrid<3>>(launch);
    else
        launch_map<ByGrid<4>>(launch);
}
