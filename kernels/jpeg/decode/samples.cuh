// A thread makes the samples of one block. The coefficients never leave the multiprocessor.
#pragma once

#include "jpeg/decode/idct.cuh"

namespace jpeg_decode {

constexpr int BLOCK_THREADS = 128;

// Each warp's part of shared memory. It holds the coefficients first, and the kernel may then use it for other things.
struct alignas(16) Workspace {
    int16_t coefficients[IP_COEFFICIENT_ROOM * WARP];
};

struct BlockPlace {
    uint32_t x, y; // in blocks
    bool exists;
};

__host__ __device__ inline uint32_t blocks_of(const ip_jpeg_frame &frame, int component) {
    return ip_jpeg_mcu_count(&frame) * frame.components[component].across * frame.components[component].down;
}

__host__ __device__ inline uint32_t tiles_of(const ip_jpeg_frame &frame, int component) {
    return (blocks_of(frame, component) + BLOCK_THREADS - 1) / BLOCK_THREADS;
}

// Threads take a component's blocks row by row. Those left over repeat the last block.
__device__ __forceinline__ BlockPlace place_of_thread(const ip_jpeg_frame &frame, int component, uint32_t tile) {
    uint32_t wanted = tile * BLOCK_THREADS + threadIdx.x, block = min(wanted, blocks_of(frame, component) - 1);
    uint32_t row_blocks = frame.mcus_across * frame.components[component].across;
    return {block % row_blocks, block / row_blocks, block == wanted};
}

__device__ __forceinline__ Workspace &workspace_of_warp() {
    __shared__ Workspace workspaces[BLOCK_THREADS / WARP];
    return workspaces[threadIdx.x / WARP];
}

// This thread's coefficients, which lie WARP apart. A barrier must follow.
__device__ __forceinline__ int16_t *zeroed_coefficients() {
    Workspace &workspace = workspace_of_warp();
    uint32_t lane = threadIdx.x % WARP;
#pragma unroll
    for (uint32_t i = 0; i < sizeof(int16_t) * IP_JPEG_BLOCK_AREA * WARP / sizeof(uint4); i += WARP)
        reinterpret_cast<uint4 *>(&workspace)[i + lane] = make_uint4(0, 0, 0, 0);
    return opaque(workspace.coefficients + lane);
}

// Where a block comes in a scan of several components.
struct Interleaving {
    uint32_t mcu, within; // the second counts from the component's first block
};

__device__ __forceinline__ Interleaving interleaving_of(const ip_jpeg_frame &frame, int component, BlockPlace place) {
    // For a factor of 1, 2 or 4, half of it is the shift.
    uint32_t across = frame.components[component].across, down = frame.components[component].down;
    return {(place.y >> down / 2) * frame.mcus_across + (place.x >> across / 2),
            (place.y & (down - 1)) * across + (place.x & (across - 1))};
}

} // namespace jpeg_decode
