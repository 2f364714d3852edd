// From a block's mark to its samples, with a thread for each block. The coefficients never leave the multiprocessor.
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

struct BlockStart {
    uint32_t position; // of the first AC symbol
    int16_t dc;
};

__device__ __forceinline__ BlockStart find_block(const Job &job, int component, BlockPlace place) {
    const ip_jpeg_frame &frame = job.frame;
    // For a factor of 1 or 2, one less is both the shift and the mask.
    uint32_t wide = frame.components[component].across - 1, tall = frame.components[component].down - 1;
    uint32_t mcu = (place.y >> tall) * frame.mcus_across + (place.x >> wide);
    uint32_t within = frame.components[component].first_block + ((place.y & tall) << wide) + (place.x & wide);
    BlockMark mark = job.marks[mcu * frame.blocks_per_mcu + within];
    uint32_t interval = frame.interval_count > 1 ? mcu / frame.mcus_per_interval : 0;
    uint64_t sums = sum_before(job, job.dc_sums, piece_at(job, mark.position, interval), interval);
    return {mark.position + (mark.dc & 0xFFFF), static_cast<int16_t>(ip_dc_field(sums, component) + (mark.dc >> 16))};
}

// Copies the component's tables to shared memory. It is a barrier.
__device__ __forceinline__ ip_block_decoder load_decoder(const Job &job, int component, int16_t *coefficients) {
    constexpr uint32_t VECTORS = IP_LOOKUP_SIZE * sizeof(uint32_t) / sizeof(uint4);
    __shared__ struct alignas(16) {
        uint32_t steps[IP_LOOKUP_SIZE];
        uint16_t quantisers[IP_COEFFICIENT_ROOM];
    } tables;
    const ip_jpeg_component &declared = job.frame.components[component];
    const ip_code_pair &pair = job.pairs[declared.code_pair];
    const auto *source = reinterpret_cast<const uint4 *>(pair.steps[IP_JPEG_AC]);
#pragma unroll
    for (uint32_t i = 0; i < VECTORS; i += BLOCK_THREADS)
        reinterpret_cast<uint4 *>(tables.steps)[i + threadIdx.x] = __ldg(source + i + threadIdx.x);
    if (threadIdx.x < IP_COEFFICIENT_ROOM)
        tables.quantisers[threadIdx.x] =
            ip_read_quantiser(job.file + declared.quantisers, threadIdx.x % IP_JPEG_BLOCK_AREA);
    __syncthreads();
    return {job.words, tables.steps, &pair.codes[IP_JPEG_AC], tables.quantisers, coefficients, WARP};
}

__device__ __forceinline__ Workspace &workspace_of_warp() {
    __shared__ Workspace workspaces[BLOCK_THREADS / WARP];
    return workspaces[threadIdx.x / WARP];
}

// Every thread of the thread block must call it.
__device__ __forceinline__ Samples decode_samples(const Job &job, int component, BlockPlace place) {
    BlockStart start = find_block(job, component, place);
    Workspace &workspace = workspace_of_warp();
    uint32_t lane = threadIdx.x % WARP;
#pragma unroll
    for (uint32_t i = 0; i < sizeof(int16_t) * IP_JPEG_BLOCK_AREA * WARP / sizeof(uint4); i += WARP)
        reinterpret_cast<uint4 *>(&workspace)[i + lane] = make_uint4(0, 0, 0, 0);
    int16_t *coefficients = opaque(workspace.coefficients + lane);
    ip_block_decoder decoder = load_decoder(job, component, coefficients);
    if (!ip_decode_block(&decoder, start.position, start.dc))
        reject(job);
    __syncwarp();
    return inverse_dct<WARP>(coefficients);
}

} // namespace jpeg_decode
