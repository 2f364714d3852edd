// From a block's mark in a file of one scan to its samples.
#pragma once

#include "jpeg/decode/job.cuh"
#include "jpeg/decode/samples.cuh"

namespace jpeg_decode {

struct BlockStart {
    uint32_t position; // of the first AC symbol
    int16_t dc;
};

__device__ __forceinline__ BlockStart find_block(const Job &job, int component, BlockPlace place) {
    const ip_jpeg_frame &frame = job.frame;
    auto [mcu, within] = interleaving_of(frame, component, place);
    BlockMark mark = job.marks[mcu * frame.blocks_per_mcu + frame.components[component].first_block + within];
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

__device__ __forceinline__ bool is_marked(const Job &job) {
    return job.marked;
}

// Every thread of the thread block must call it.
__device__ __forceinline__ Samples decode_samples(const Job &job, int component, BlockPlace place) {
    BlockStart start = find_block(job, component, place);
    int16_t *coefficients = zeroed_coefficients();
    ip_block_decoder decoder = load_decoder(job, component, coefficients);
    if (!ip_decode_block(&decoder, start.position, start.dc))
        reject(job);
    __syncwarp();
    return inverse_dct<WARP>(coefficients);
}

} // namespace jpeg_decode
