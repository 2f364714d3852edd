// Gather: flips, crops and padding as a map with unaligned loads; transposition and quarter turns through
// shared-memory tiles, so that both the reads and the writes run along rows.
#include "common/pixel_16.cuh"
#include "common/pixels.cuh"
#include "shared/index_map.h"

namespace {

// Replaces the pixels of a run of sixteen that lie outside [first, end).
template <int Channels>
__device__ __forceinline__ void fill_outside(Packed<Channels> &run, int first, int end, const ip_index_map &map) {
    if (first <= 0 && end >= VECTOR)
        return;
    Packed<Channels> fill = pack_each<Channels>([&](int i) { return map.fill[i % Channels]; });
    first = min(max(first, 0), VECTOR) * Channels;
    end = max(min(end, VECTOR), 0) * Channels;
#pragma unroll
    for (int i = 0; i < 4 * Channels; i++) {
        auto bytes_from = [&](int start) { return __funnelshift_lc(0, ~0U, 8 * min(max(start - 4 * i, 0), 4)); };
        uint32_t kept = bytes_from(first) & ~bytes_from(end);
        run.words[i] = (run.words[i] & kept) | (fill.words[i] & ~kept);
    }
}

// Sixteen pixels of source row `v`, from column `u` on, both before the map's origin and steps are applied. They come
// in the source's order, which is backwards when the map mirrors.
template <int Channels>
__device__ __forceinline__ Packed<Channels> load_run(const ip_image &source, const ip_index_map &map, int u, int v) {
    int x = map.step_x > 0 ? map.origin_x + u : map.origin_x - u - (VECTOR - 1);
    int y = min(max(map.origin_y + map.step_y * v, 0), source.shape.height - 1);
    return load_unaligned<Channels>(ip_row(&source, y), source.shape.width * Channels, x * Channels);
}

template <int Channels, bool Mirrored>
struct AlongRows : PixelMap<Channels, Channels> {
    static constexpr bool LOADS_ITSELF = true;
    const ip_index_map map;

    __device__ explicit AlongRows(const ip_task &task) : map(*static_cast<const ip_index_map *>(task.constants)) {}

    __device__ __forceinline__ Packed<Channels> load(const ip_image &source, GroupPlace place) const {
        return load_run<Channels>(source, map, place.column * VECTOR, place.y);
    }

    __device__ __forceinline__ Packed<Channels> operator()(Packed<Channels> run, GroupPlace place) const {
        if (Mirrored)
            run = rearrange<Channels>(run, [](int i) { return (VECTOR - 1 - i / Channels) * Channels + i % Channels; });
        int first = map.inside.x - place.column * VECTOR;
        bool row_inside = ip_rect_holds(map.inside, map.inside.x, place.y);
        if (map.fills)
            fill_outside(run, first, row_inside ? first + map.inside.width : 0, map);
        return run;
    }
};

// In target pixels. A thread reads 16 pixels from each of 4 source rows, and so holds 4 pixels of 16 target rows.
template <int Channels>
struct Tiling {
    static constexpr int WIDTH = Channels <= 2 ? 128 : 64, HEIGHT = 128;
    static constexpr int BANDS = HEIGHT / VECTOR;
    static constexpr int THREADS = WIDTH / 4 * BANDS;
    static constexpr int ROW_VECTORS = WIDTH * Channels / VECTOR;
    // The extra vectors shift each band of 16 rows into other banks.
    static constexpr int BAND_VECTORS = VECTOR * ROW_VECTORS + (Channels == 4 ? 1 : Channels);
};

template <int Words>
struct alignas(Words == 3 ? 4 : 4 * Words) WordRun {
    uint32_t words[Words];
};

template <int Channels>
__device__ __forceinline__ void transpose_into_tile(const ip_image &source, const ip_index_map &map, int left, int top,
                                                    uint4 *tile) {
    using T = Tiling<Channels>;
    int band = static_cast<int>(threadIdx.x % T::BANDS), quad = static_cast<int>(threadIdx.x / T::BANDS);
    Packed<4 * Channels> rows;
#pragma unroll
    for (int i = 0; i < 4; i++) {
        Packed<Channels> run = load_run<Channels>(source, map, top + band * VECTOR, left + 4 * quad + i);
#pragma unroll
        for (int k = 0; k < Channels; k++)
            rows.set_vector(i * Channels + k, run.vector(k));
    }
    Packed<4 *Channels> columns = rearrange<4 * Channels>(rows, [](int i) {
        int pixel = i / Channels;
        return (pixel % 4 * VECTOR + pixel / 4) * Channels + i % Channels;
    });
#pragma unroll
    for (int i = 0; i < VECTOR; i++) {
        WordRun<Channels> four_pixels;
#pragma unroll
        for (int k = 0; k < Channels; k++)
            four_pixels.words[k] = columns.words[i * Channels + k];
        uint4 *row = tile + band * T::BAND_VECTORS + (map.step_x > 0 ? i : VECTOR - 1 - i) * T::ROW_VECTORS;
        reinterpret_cast<WordRun<Channels> *>(row)[quad] = four_pixels;
    }
}

template <int Channels>
__device__ __noinline__ void fill_tile_outside(const ip_index_map *map, int left, int top, uint4 *tile) {
    using T = Tiling<Channels>;
    for (int i = static_cast<int>(threadIdx.x); i < T::WIDTH * T::HEIGHT; i += T::THREADS) {
        int x = i % T::WIDTH, y = i / T::WIDTH;
        auto *row = reinterpret_cast<uint8_t *>(tile + y / VECTOR * T::BAND_VECTORS + y % VECTOR * T::ROW_VECTORS);
        if (!ip_rect_holds(map->inside, left + x, top + y))
            for (int channel = 0; channel < Channels; channel++)
                row[x * Channels + channel] = map->fill[channel];
    }
}

template <int Channels>
__global__ void __launch_bounds__(Tiling<Channels>::THREADS)
    transpose_kernel(const __grid_constant__ TileMap tiles, const ip_task *tasks) {
    using T = Tiling<Channels>;
    __shared__ uint4 tile[T::BANDS * T::BAND_VECTORS];
    Tile place = find_tile(tiles, blockIdx.x);
    const ip_task task = tasks[place.image];
    const auto *constants = static_cast<const ip_index_map *>(task.constants);
    const ip_index_map map = *constants;
    uint32_t across = (task.target.shape.width + T::WIDTH - 1) / T::WIDTH;
    int left = static_cast<int>(place.index % across) * T::WIDTH,
        top = static_cast<int>(place.index / across) * T::HEIGHT;

    transpose_into_tile<Channels>(task.source, map, left, top, tile);
    __syncthreads();
    if (map.fills) {
        fill_tile_outside<Channels>(constants, left, top, tile);
        __syncthreads();
    }
#pragma unroll
    for (int turn = 0; turn < T::HEIGHT * T::ROW_VECTORS / T::THREADS; turn++) {
        int i = turn * T::THREADS + static_cast<int>(threadIdx.x), y = i / T::ROW_VECTORS, column = i % T::ROW_VECTORS;
        int offset = left * Channels + column * VECTOR;
        if (top + y < task.target.shape.height && offset < task.target.shape.width * Channels)
            *reinterpret_cast<uint4 *>(ip_row(&task.target, top + y) + offset) =
                tile[y / VECTOR * T::BAND_VECTORS + y % VECTOR * T::ROW_VECTORS + column];
    }
}

template <int Channels>
void launch_transpose(const ip_launch *launch) {
    using T = Tiling<Channels>;
    TileMap tiles = map_tiles(launch->count, [&](int i) {
        const ip_shape &target = launch->host_tasks[i].target.shape;
        return ip_divide_up(target.width, T::WIDTH) * ip_divide_up(target.height, T::HEIGHT);
    });
    enqueue(transpose_kernel<Channels>, {tiles.total(), T::THREADS}, launch->stream, tiles, launch->tasks);
}

} // namespace

void ip_index_map_launch(const ip_launch *launch) {
    const auto *map = static_cast<const ip_index_map *>(launch->steps[0]->constants);
    with_channels(launch->host_tasks[0].source.shape.channels, [&](auto channels) {
        constexpr int CHANNELS = decltype(channels)::value;
        if (map->transposed)
            launch_transpose<CHANNELS>(launch);
        else if (map->step_x < 0)
            launch_map<AlongRows<CHANNELS, true>>(launch);
        else
            launch_map<AlongRows<CHANNELS, false>>(launch);
    });
}

IP_DEFINE_LAUNCH_16(index_map)
