// The map pattern: one kernel for every operation that turns a run of a row into a run of a row.
//
// A thread takes groups of `In` vectors and gives `Out` vectors for each; with one vector a channel, a group is sixteen
// 8-bit pixels. An operation derives from PixelMap, and launch_map<Operation>(launch) runs it:
//
//     struct Gray : PixelMap<3, 1> {
//         __device__ Gray(const ip_task &task);   // all threads of a block call it, so it may fill shared memory
//         __device__ Packed<1> operator()(const Packed<3> &group, GroupPlace place) const;
//     };
#pragma once

#include "common/packed.cuh"

constexpr int MAP_THREADS = 128;

struct GroupPlace {
    int y;
    int column; // in groups
};

template <int In, int Out, int Planes = 1>
struct PixelMap {
    static constexpr int IN = In, OUT = Out;
    static constexpr int PLANES = Planes, PIECE_BYTES = Out * VECTOR / Planes; // a piece of the result for each plane
    static constexpr int IN_BYTES = In * VECTOR; // may be 4 or 8, where a group grows to a vector
    static constexpr bool LOADS_ITSELF = false;  // through a member `load`
    // Enough loads in flight to cover the memory's latency.
    static constexpr int GROUPS_A_THREAD = In == 1 ? 3 : 2;
};

template <typename Operation>
__host__ __device__ uint32_t groups_in_row(const ip_shape &target) {
    // Padding that is left out would cost a read of its sector.
    uint32_t padded = (ip_row_bytes(target) + VECTOR - 1U) / VECTOR * VECTOR;
    return (padded + Operation::PIECE_BYTES - 1) / Operation::PIECE_BYTES;
}

// A thread's own vectors lie side by side, so storing them directly would fill each memory sector by halves. The warp
// trades them through shared memory, and then neighbouring lanes store neighbouring vectors.
template <int Vectors>
__device__ __forceinline__ void store_coalesced(const ip_image &target, GroupPlace place,
                                                const Packed<Vectors> &group) {
    constexpr int PITCH = Vectors | 1; // odd, against bank conflicts
    __shared__ uint4 staging[MAP_THREADS * PITCH];
    int lane = static_cast<int>(threadIdx.x % WARP);
    uint4 *warp_staging = staging + (threadIdx.x - lane) * PITCH;
    __syncwarp();
#pragma unroll
    for (int i = 0; i < Vectors; i++)
        warp_staging[lane * PITCH + i] = group.vector(i);
    __syncwarp();
#pragma unroll
    for (int i = 0; i < Vectors; i++) {
        int owner = (i * WARP + lane) / Vectors, part = (i * WARP + lane) % Vectors;
        int y = __shfl_sync(ALL_LANES, place.y, owner);
        int offset = (__shfl_sync(ALL_LANES, place.column, owner) * Vectors + part) * VECTOR;
        if (y < target.shape.height && offset < ip_row_bytes(target.shape))
            *reinterpret_cast<uint4 *>(ip_row(&target, y) + offset) = warp_staging[owner * PITCH + part];
    }
}

template <typename Operation>
__device__ __forceinline__ void store_group(const ip_image &target, GroupPlace place,
                                            const Packed<Operation::OUT> &group) {
    if constexpr (Operation::PIECE_BYTES > VECTOR) {
        store_coalesced(target, place, group);
    } else if (place.y < target.shape.height) {
#pragma unroll
        for (int plane = 0; plane < Operation::PLANES; plane++) {
            uint8_t *row = ip_row(&target, plane * target.shape.height + place.y);
            if constexpr (Operation::PIECE_BYTES == VECTOR)
                reinterpret_cast<uint4 *>(row)[place.column] = group.vector(plane);
            else
                reinterpret_cast<uint2 *>(row)[place.column] =
                    make_uint2(group.words[2 * plane], group.words[2 * plane + 1]);
        }
    }
}

template <typename Operation>
__device__ __forceinline__ Packed<Operation::IN> load_group(const uint8_t *row, int column) {
    if constexpr (Operation::IN_BYTES == 4) {
        return {{__ldg(reinterpret_cast<const uint32_t *>(row) + column)}};
    } else if constexpr (Operation::IN_BYTES == 8) {
        uint2 words = __ldg(reinterpret_cast<const uint2 *>(row) + column);
        return {{words.x, words.y}};
    } else {
        return load_packed<Operation::IN>(row + column * Operation::IN_BYTES);
    }
}

template <typename Operation>
__global__ void __launch_bounds__(MAP_THREADS) map_kernel(const __grid_constant__ TileMap tiles, const ip_task *tasks) {
    constexpr int GROUPS = Operation::GROUPS_A_THREAD;
    Tile tile = find_tile(tiles, blockIdx.x);
    const ip_task task = tasks[tile.image];
    uint32_t columns = groups_in_row<Operation>(task.target.shape);

    GroupPlace places[GROUPS];
    Packed<Operation::IN> groups[GROUPS];
#pragma unroll
    for (int i = 0; i < GROUPS; i++) {
        uint32_t index = (tile.index * GROUPS + i) * MAP_THREADS + threadIdx.x;
        places[i] = {static_cast<int>(index / columns), static_cast<int>(index % columns)};
    }
    // Threads past the end read the last row again, which keeps the warp together.
    auto row_of = [&](int i) { return min(places[i].y, task.target.shape.height - 1); };
    // The pixels are under way while the operation fetches its tables.
#pragma unroll
    for (int i = 0; i < GROUPS && !Operation::LOADS_ITSELF; i++)
        groups[i] = load_group<Operation>(ip_row(&task.source, row_of(i)), places[i].column);
    const Operation operation(task);
    if constexpr (Operation::LOADS_ITSELF) {
#pragma unroll
        for (int i = 0; i < GROUPS; i++)
            groups[i] = operation.load(task.source, {row_of(i), places[i].column});
    }
#pragma unroll
    for (int i = 0; i < GROUPS; i++)
        store_group<Operation>(task.target, places[i], operation(groups[i], places[i]));
}

template <typename Operation>
void launch_map(const ip_launch *launch) {
    TileMap tiles = map_tiles(launch->count, [&](int i) {
        const ip_shape &target = launch->host_tasks[i].target.shape;
        return ip_divide_up(static_cast<size_t>(groups_in_row<Operation>(target)) * target.height,
                            MAP_THREADS * Operation::GROUPS_A_THREAD);
    });
    enqueue(map_kernel<Operation>, {tiles.total(), MAP_THREADS}, launch->stream, tiles, launch->tasks);
}
