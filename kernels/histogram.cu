// Scatter with atomics: each block counts its part of an image in shared memory, then adds its totals to the image's.
//
// Each lane has a column of counters in a bank of its own. So a warp's atomics never conflict, whatever the picture: a
// flat image is as fast as noise. Two channels share a counter, sixteen bits each, which fits four into 64 KiB.
#include "common/groups.cuh"
#include "histogram/histogram.h"

namespace {

constexpr int THREADS = 512;
// A lane's column sees 1/32 of a block's groups, of 16 pixels each: at most 49,152, which fits sixteen bits.
constexpr uint32_t MOST_GROUPS = 192 * THREADS;
// Fewer would not pay for clearing and summing the counters.
constexpr uint32_t FEWEST_GROUPS = 8 * THREADS;

template <int Channels>
constexpr int PAIRS = (Channels + 1) / 2;

template <int Channels>
__device__ __forceinline__ void count_pixel(uint32_t *column, const Packed<Channels> &group, int pixel) {
#pragma unroll
    for (int channel = 0; channel < Channels; channel++) {
        uint32_t level = group.byte(pixel * Channels + channel);
        atomicAdd(column + (level * PAIRS<Channels> + channel / 2) * WARP, channel % 2 ? 0x10000U : 1U);
    }
}

template <int Channels>
__device__ __forceinline__ void count_group(uint32_t *column, const Packed<Channels> &group, int pixels) {
    if (pixels >= VECTOR) {
#pragma unroll
        for (int pixel = 0; pixel < VECTOR; pixel++)
            count_pixel(column, group, pixel);
    } else if (pixels > 0) {
#pragma unroll
        for (int pixel = 0; pixel < VECTOR - 1; pixel++)
            if (pixel < pixels)
                count_pixel(column, group, pixel);
    }
}

template <int Channels>
__device__ __forceinline__ void add_totals(const uint32_t *counters, uint64_t *measurement) {
    for (uint32_t row = threadIdx.x; row < IP_LEVELS * PAIRS<Channels>; row += THREADS) {
        uint32_t low = 0, high = 0;
        for (uint32_t lane = 0; lane < WARP; lane++) {
            uint32_t pair = counters[row * WARP + (row + lane) % WARP]; // each thread starts in another bank
            low += pair & 0xFFFF;
            high += pair >> 16;
        }
        auto *count = reinterpret_cast<unsigned long long *>(measurement) + row % PAIRS<Channels> * 2 * IP_LEVELS +
                      row / PAIRS<Channels>;
        if (low)
            atomicAdd(count, static_cast<unsigned long long>(low));
        if (high)
            atomicAdd(count + IP_LEVELS, static_cast<unsigned long long>(high));
    }
}

template <int Channels>
__global__ void __launch_bounds__(THREADS)
    histogram_kernel(const __grid_constant__ TileMap tiles, const ip_task *tasks, uint32_t groups_a_block) {
    constexpr int IN_FLIGHT = Channels == 1 ? 4 : Channels == 2 ? 2 : 1;
    Tile tile = find_tile(tiles, blockIdx.x);
    const ip_image source = tasks[tile.image].source;
    uint32_t *counters = dynamic_shared<uint32_t>();
    for (uint32_t i = threadIdx.x; i < IP_LEVELS * PAIRS<Channels> * WARP / 4; i += THREADS)
        reinterpret_cast<uint4 *>(counters)[i] = make_uint4(0, 0, 0, 0);
    __syncthreads();

    uint32_t columns = groups_in_row(source.shape);
    uint32_t end = min((tile.index + 1) * groups_a_block, columns * source.shape.height);
    for (uint32_t first = tile.index * groups_a_block + threadIdx.x; first < end; first += IN_FLIGHT * THREADS) {
        Packed<Channels> groups[IN_FLIGHT];
        int pixels[IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++) {
            uint32_t index = min(first + i * THREADS, end - 1), x = index % columns * VECTOR;
            groups[i] = load_packed<Channels>(ip_row(&source, static_cast<int>(index / columns)) + x * Channels);
            pixels[i] = first + i * THREADS < end ? source.shape.width - static_cast<int>(x) : 0;
        }
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++)
            count_group(counters + threadIdx.x % WARP, groups[i], pixels[i]);
    }
    __syncthreads();
    add_totals<Channels>(counters, tasks[tile.image].measurement);
}

} // namespace

void ip_histogram_launch(const ip_launch *launch) {
    size_t total = groups_of_batch(launch);
    // Many blocks for each multiprocessor, so that the last wave is a small part of the whole.
    size_t share = ip_round_up(total / (24 * static_cast<size_t>(launch->multiprocessors)), FEWEST_GROUPS / 2);
    auto groups_a_block = static_cast<uint32_t>(ip_min_size(ip_max_size(share, FEWEST_GROUPS), MOST_GROUPS));
    TileMap tiles =
        map_tiles(launch->count, [&](int i) { return ip_divide_up(groups_of_image(launch, i), groups_a_block); });

    with_channels(launch->host_tasks[0].source.shape.channels, [&](auto channels) {
        constexpr int CHANNELS = decltype(channels)::value;
        constexpr size_t SHARED_BYTES = sizeof(uint32_t) * IP_LEVELS * PAIRS<CHANNELS> * WARP;
        enqueue(histogram_kernel<CHANNELS>, {tiles.total(), THREADS, SHARED_BYTES}, launch->stream, tiles,
                launch->tasks, groups_a_block);
    });
}
