// Reduce: a thread walks down a band of sixteen columns with its rows of gray in registers, and each warp adds its sums
// to the measurement.
#include "common/groups.cuh"
#include "common/scan.cuh"
#include "gray/gray.h"
#include "shared/measure/moments.h"

namespace {

constexpr int THREADS = 128, BAND = 16;

uint32_t bands_of(const ip_shape &shape) {
    return (static_cast<uint32_t>(shape.height) + BAND - 1) / BAND;
}

template <int Channels, typename Sample>
__device__ __forceinline__ int gray_from(Sample sample) {
    if constexpr (Channels < 3)
        return static_cast<int>(sample(0));
    else
        return static_cast<int>(ip_gray_of(sample(0), sample(1), sample(2)));
}

template <int Channels>
__device__ __forceinline__ int gray_at(const uint8_t *row, int x) {
    return gray_from<Channels>([&](int channel) { return __ldg(row + x * Channels + channel); });
}

struct Grays {
    int at[VECTOR];
};

template <int Channels>
__device__ __forceinline__ Grays load_grays(const ip_image &source, int left, int y) {
    Packed<Channels> group = load_packed<Channels>(ip_row(&source, y) + left * Channels);
    Grays grays;
#pragma unroll
    for (int i = 0; i < VECTOR; i++)
        grays.at[i] = gray_from<Channels>([&](int channel) { return group.byte(i * Channels + channel); });
    return grays;
}

// BAND * VECTOR squares of at most 1020 fit an int.
struct Sums {
    int sum = 0, squares = 0;

    __device__ __forceinline__ void add(int value) {
        sum += value;
        squares += value * value;
    }
};

template <int Channels>
__device__ __forceinline__ Sums sum_gray(const ip_image &source, int left, int top, int end) {
    Sums sums;
#pragma unroll 4
    for (int y = top; y < end; y++) {
        Grays grays = load_grays<Channels>(source, left, y);
#pragma unroll
        for (int i = 0; i < VECTOR; i++)
            sums.add(left + i < source.shape.width ? grays.at[i] : 0);
    }
    return sums;
}

template <int Channels>
__device__ __forceinline__ Sums sum_laplacian(const ip_image &source, int left, int top, int end) {
    int width = source.shape.width, height = source.shape.height, pixels = width - left;
    int before_x = ip_reflect(left - 1, width), after_x = ip_min(left + VECTOR, width - 1);
    Sums sums;
    Grays above = load_grays<Channels>(source, left, ip_reflect(top - 1, height));
    Grays middle = load_grays<Channels>(source, left, top);
    for (int y = top; y < end; y++) {
        Grays below = load_grays<Channels>(source, left, y + 1 < height ? y + 1 : ip_max(y - 1, 0));
        int before = gray_at<Channels>(ip_row(&source, y), before_x);
        int after = gray_at<Channels>(ip_row(&source, y), after_x);
#pragma unroll
        for (int i = 0; i < VECTOR; i++) {
            int next = i + 1 >= pixels ? before : i + 1 < VECTOR ? middle.at[(i + 1) % VECTOR] : after;
            sums.add(i < pixels ? above.at[i] + below.at[i] + before + next - 4 * middle.at[i] : 0);
            before = middle.at[i];
        }
        above = middle;
        middle = below;
    }
    return sums;
}

template <int Channels, bool Laplacian>
__global__ void __launch_bounds__(THREADS) moments_kernel(const __grid_constant__ TileMap tiles, const ip_task *tasks) {
    Tile tile = find_tile(tiles, blockIdx.x);
    const ip_image source = tasks[tile.image].source;
    uint32_t columns = groups_in_row(source.shape), index = tile.index * THREADS + threadIdx.x;
    int left = static_cast<int>(index % columns) * VECTOR, top = static_cast<int>(index / columns) * BAND;
    int end = ip_min(top + BAND, source.shape.height);
    Sums sums;
    if (top < end)
        sums = Laplacian ? sum_laplacian<Channels>(source, left, top, end) : sum_gray<Channels>(source, left, top, end);
    int64_t sum = warp_sum(sums.sum);
    uint64_t squares = warp_sum(static_cast<uint64_t>(sums.squares));
    auto *words = reinterpret_cast<unsigned long long *>(tasks[tile.image].measurement);
    if (threadIdx.x % WARP == 0) {
        atomicAdd(words + IP_MOMENTS_SUM, static_cast<unsigned long long>(sum));
        atomicAdd(words + IP_MOMENTS_SQUARES, static_cast<unsigned long long>(squares));
    }
    if (index == 0)
        words[IP_MOMENTS_COUNT] = static_cast<uint64_t>(source.shape.width) * source.shape.height;
}

template <bool Laplacian>
void launch_moments(const ip_launch *launch) {
    TileMap tiles = map_tiles(launch->count, [&](int i) {
        const ip_shape &shape = launch->host_tasks[i].source.shape;
        return ip_divide_up(static_cast<size_t>(groups_in_row(shape)) * bands_of(shape), THREADS);
    });
    with_channels(launch->host_tasks[0].source.shape.channels, [&](auto channels) {
        enqueue(moments_kernel<decltype(channels)::value, Laplacian>, {tiles.total(), THREADS}, launch->stream, tiles,
                launch->tasks);
    });
}

} // namespace

void ip_gray_moments_launch(const ip_launch *launch) {
    launch_moments<false>(launch);
}

void ip_laplacian_moments_launch(const ip_launch *launch) {
    launch_moments<true>(launch);
}
