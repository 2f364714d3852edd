// The sums down the columns go to the scratch memory, eight to a thread. A second kernel sums along their rows.
#include "common/weighted_16.cuh"
#include "resize/resize_16.h"

namespace {

// A warp for each row. Neighbouring rows share most of their taps, which they then find in the cache.
constexpr int ROWS = 8, THREADS = ROWS * WARP;

__host__ __device__ uint32_t tiles_across(const ip_resize_16 *resize, int channels) {
    return (resize->columns.count * channels + WARP * OCTET - 1U) / (WARP * OCTET);
}

__device__ __forceinline__ float *line_of(const ip_task &task, int y, int channels) {
    const auto *resize = static_cast<const ip_resize_16 *>(task.constants);
    return static_cast<float *>(task.scratch) + y * ip_resize_16_line(resize->columns.count, channels);
}

// `values(tap, floats)` loads a tap's `Count` floats.
template <int Count, typename Values>
__device__ __forceinline__ void sum_taps(const ip_taps_16 &taps, float *totals, Values values) {
    float lost[Count] = {};
    for (int start = 0; start < taps.span.count; start += IP_RUN_TAPS) {
        float runs[Count] = {};
        int end = min(start + IP_RUN_TAPS, taps.span.count);
#pragma unroll 4
        for (int tap = start; tap < end; tap++) {
            float weight = __ldg(taps.weights + tap * taps.pitch), loaded[Count];
            values(tap, loaded);
#pragma unroll
            for (int i = 0; i < Count; i++)
                runs[i] += weight * loaded[i];
        }
#pragma unroll
        for (int i = 0; i < Count; i++)
            IP_ADD_RUN(float, totals[i], lost[i], runs[i]);
    }
}

template <int Channels>
__global__ void __launch_bounds__(THREADS)
    sum_down(const ip_task *__restrict__ tasks, const __grid_constant__ TileMap map) {
    Tile tile = find_tile(map, blockIdx.x);
    const ip_task task = tasks[tile.image];
    const auto *resize = static_cast<const ip_resize_16 *>(task.constants);
    uint32_t across = tiles_across(resize, Channels);
    int at = static_cast<int>(tile.index % across * WARP + threadIdx.x % WARP) * OCTET;
    int y = static_cast<int>(tile.index / across * ROWS + threadIdx.x / WARP);
    if (at >= resize->columns.count * Channels || y >= task.target.shape.height)
        return;
    int first_sample = resize->columns.first * Channels + at;
    const ip_taps_16 taps = ip_taps_16_of(resize, &resize->y, y);
    FloatOctet totals = {};
    sum_taps<OCTET>(taps, totals.values, [&](int tap, float *values) {
        LevelOctet levels(task.source, taps.span.first + tap, first_sample);
#pragma unroll
        for (int i = 0; i < OCTET; i++)
            values[i] = levels.weighed<Channels>(i);
    });
    *reinterpret_cast<FloatOctet *>(line_of(task, y, Channels) + at) = totals;
}

template <int Channels>
__global__ void __launch_bounds__(THREADS)
    sum_along(const ip_task *__restrict__ tasks, const __grid_constant__ TileMap map) {
    Tile tile = find_tile(map, blockIdx.x);
    const ip_task task = tasks[tile.image];
    const auto *resize = static_cast<const ip_resize_16 *>(task.constants);
    uint32_t across = (task.target.shape.width + WARP - 1U) / WARP;
    int x = static_cast<int>(tile.index % across * WARP + threadIdx.x % WARP);
    int y = static_cast<int>(tile.index / across * ROWS + threadIdx.x / WARP);
    if (x >= task.target.shape.width || y >= task.target.shape.height)
        return;
    const ip_taps_16 taps = ip_taps_16_of(resize, &resize->x, x);
    const float *left = line_of(task, y, Channels) + (taps.span.first - resize->columns.first) * Channels;
    float totals[Channels] = {};
    sum_taps<Channels>(taps, totals, [&](int tap, float *values) {
#pragma unroll
        for (int c = 0; c < Channels; c++)
            values[c] = __ldg(left + tap * Channels + c);
    });
    ip_store_weighted(ip_pixel_16(&task.target, x, y, Channels), totals, Channels);
}

} // namespace

void ip_resize_16_launch(const ip_launch *launch) {
    TileMap down = map_tiles(launch->count, [&](int i) {
        const ip_step *step = launch->steps[i];
        return tiles_across(static_cast<const ip_resize_16 *>(step->constants), step->source.channels) *
               ip_divide_up(step->target.height, ROWS);
    });
    TileMap along = map_tiles(launch->count, [&](int i) {
        ip_shape shape = launch->steps[i]->target;
        return ip_divide_up(shape.width, WARP) * ip_divide_up(shape.height, ROWS);
    });
    with_channels(launch->steps[0]->source.channels, [&](auto channels) {
        constexpr int CHANNELS = decltype(channels)::value;
        enqueue(sum_down<CHANNELS>, {down.total(), THREADS}, launch->stream, launch->tasks, down);
        enqueue(sum_along<CHANNELS>, {along.total(), THREADS}, launch->stream, launch->tasks, along);
    });
}

IP_DEFINE_LAUNCH_16(nearest)
