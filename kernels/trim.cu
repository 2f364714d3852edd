// Reduce: how far the pixels that differ from the top left one reach, with one atomic for each block and edge.
#include "common/groups.cuh"
#include "trim/trim.h"

namespace {

constexpr int THREADS = 256, WARPS = THREADS / WARP, GROUPS_A_THREAD = 8;

// Bit i is set where byte i of the group differs by more than the tolerance.
template <int Channels>
__device__ __forceinline__ uint64_t differing_bytes(const Packed<Channels> &group, const uint32_t *corner,
                                                    uint32_t tolerances) {
    uint64_t bits = 0;
#pragma unroll
    for (int i = 0; i < Packed<Channels>::WORDS; i++) {
        uint32_t flags = __vcmpgtu4(__vabsdiffu4(group.words[i], corner[i % Channels]), tolerances);
        bits |= uint64_t{(flags & 0x08040201U) * 0x01010101U >> 24} << 4 * i;
    }
    return bits;
}

__device__ __forceinline__ int lowest_bit(uint64_t bits) {
    auto low = static_cast<int>(bits), high = static_cast<int>(bits >> 32);
    return low ? __ffs(low) - 1 : 31 + __ffs(high);
}

__device__ __forceinline__ int highest_bit(uint64_t bits) {
    auto low = static_cast<int>(bits), high = static_cast<int>(bits >> 32);
    return high ? 63 - __clz(high) : 31 - __clz(low);
}

__device__ __forceinline__ void extend_totals(const int *reach, uint64_t *totals) {
    __shared__ int by_warp[IP_REACH_WORDS][WARPS];
#pragma unroll
    for (int edge = 0; edge < IP_REACH_WORDS; edge++) {
        int value = reach[edge];
#pragma unroll
        for (int distance = WARP / 2; distance > 0; distance /= 2)
            value = max(value, __shfl_xor_sync(ALL_LANES, value, distance));
        if (threadIdx.x % WARP == 0)
            by_warp[edge][threadIdx.x / WARP] = value;
    }
    __syncthreads();
    if (threadIdx.x >= IP_REACH_WORDS)
        return;
    int value = 0;
    for (int part : by_warp[threadIdx.x])
        value = max(value, part);
    if (value)
        atomicMax(reinterpret_cast<unsigned long long *>(totals) + threadIdx.x, static_cast<unsigned long long>(value));
}

template <int Channels>
__global__ void __launch_bounds__(THREADS) content_kernel(const __grid_constant__ TileMap tiles, const ip_task *tasks) {
    Tile tile = find_tile(tiles, blockIdx.x);
    const ip_task task = tasks[tile.image];
    const ip_shape shape = task.source.shape;
    uint32_t tolerances =
        static_cast<uint32_t>(static_cast<const ip_border *>(task.constants)->tolerance) * 0x01010101U;
    uint32_t corner[Channels] = {}; // four times the pixel
#pragma unroll
    for (int i = 0; i < 4 * Channels; i++)
        corner[i / 4] |= uint32_t{task.source.pixels[i % Channels]} << i % 4 * 8;

    uint32_t columns = groups_in_row(shape);
    int reach[IP_REACH_WORDS] = {};
#pragma unroll 2
    for (uint32_t turn = 0; turn < GROUPS_A_THREAD; turn++) {
        uint32_t index = (tile.index * GROUPS_A_THREAD + turn) * THREADS + threadIdx.x;
        int y = static_cast<int>(index / columns), x = static_cast<int>(index % columns) * VECTOR;
        if (y >= shape.height)
            break;
        uint64_t bits =
            differing_bytes(load_packed<Channels>(ip_row(&task.source, y) + x * Channels), corner, tolerances);
        bits &= ~uint64_t{0} >> (64 - min(shape.width - x, VECTOR) * Channels);
        if (!bits)
            continue;
        reach[IP_REACH_LEFT] = max(reach[IP_REACH_LEFT], shape.width - x - lowest_bit(bits) / Channels);
        reach[IP_REACH_RIGHT] = max(reach[IP_REACH_RIGHT], x + highest_bit(bits) / Channels + 1);
        reach[IP_REACH_UP] = max(reach[IP_REACH_UP], shape.height - y);
        reach[IP_REACH_DOWN] = max(reach[IP_REACH_DOWN], y + 1);
    }
    extend_totals(reach, task.measurement);
}

} // namespace

void ip_content_launch(const ip_launch *launch) {
    TileMap tiles = map_tiles(launch->count, [&](int i) {
        return ip_divide_up(groups_of_image(launch, i), size_t{THREADS} * GROUPS_A_THREAD);
    });
    with_channels(launch->host_tasks[0].source.shape.channels, [&](auto channels) {
        enqueue(content_kernel<decltype(channels)::value>, {tiles.total(), THREADS}, launch->stream, tiles,
                launch->tasks);
    });
}
