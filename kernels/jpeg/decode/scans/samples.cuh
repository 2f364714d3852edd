// From a block's marks in all the scans to its samples.
#pragma once

#include "jpeg/decode/samples.cuh"
#include "jpeg/decode/scans/band.cuh"

namespace jpeg_decode {

constexpr uint32_t NOT_CODED = UINT32_MAX;

__device__ __forceinline__ uint32_t block_in_scan(const ScriptJob &job, const Scan &scan, int component,
                                                  BlockPlace place) {
    if (scan.members[component].blocks == 0)
        return NOT_CODED;
    if (scan.blocks_per_mcu == 1)
        return place.x < scan.mcus_across && place.y < scan.mcus_down ? place.y * scan.mcus_across + place.x
                                                                      : NOT_CODED;
    auto [mcu, within] = interleaving_of(job.frame, component, place);
    return mcu * scan.blocks_per_mcu + scan.members[component].first_block + within;
}

__device__ __forceinline__ uint32_t next_dc_bit(const Scan &scan, uint32_t block) {
    uint32_t interval_blocks = scan.mcus_per_interval * scan.blocks_per_mcu;
    uint32_t position = scan.interval_starts[block / interval_blocks] + block % interval_blocks;
    return ip_window_at(scan.words, position) >> 31;
}

// False when the block is too large.
__device__ __forceinline__ bool dequantise(int16_t *values, uint64_t nonzero, int32_t dc, const uint16_t *quantisers) {
    int64_t energy = 0;
    auto scale = [&](uint32_t index, int32_t value) {
        value = ip_clamp(ip_clamp(value, -INT16_MAX, INT16_MAX) * quantisers[index], -INT16_MAX, INT16_MAX);
        energy += int64_t{value} * value;
        values[size_t{index} * WARP] = static_cast<int16_t>(value);
    };
    scale(0, dc);
    for (; nonzero; nonzero &= nonzero - 1)
        scale(lowest_of(nonzero), values[size_t{lowest_of(nonzero)} * WARP]);
    return energy <= int64_t{IP_LARGEST_BLOCK_NORM} * IP_LARGEST_BLOCK_NORM;
}

// It is a barrier.
__device__ __forceinline__ bool is_marked(const ScriptJob &job) {
    return !__syncthreads_or(is_rejected(job));
}

// Every thread of the thread block must call it.
__device__ __forceinline__ Samples decode_samples(const ScriptJob &job, int component, BlockPlace place) {
    __shared__ uint16_t quantisers[IP_JPEG_BLOCK_AREA];
    if (threadIdx.x < IP_JPEG_BLOCK_AREA)
        quantisers[threadIdx.x] = ip_read_quantiser(job.file + job.frame.components[component].quantisers, threadIdx.x);
    Coefficients<true> block = {zeroed_coefficients(), 0, true};
    __syncthreads();
    int32_t dc = 0;
    for (const Scan *scan = job.scans, *end = scan + job.scan_count; scan < end; scan++) {
        uint32_t index = block_in_scan(job, *scan, component, place);
        if (index != NOT_CODED) {
            if (scan->dc)
                dc = scan->dc[index] * (1 << scan->shift);
            if (scan->kind == IP_SCAN_REFINING_DC)
                dc |= static_cast<int32_t>(next_dc_bit(*scan, index) << scan->shift);
            else if (scan->kind == IP_SCAN_REFINING_AC)
                decode_next_bits(Band(*scan, component), scan->marks[index], block);
            else if (scan->marks)
                decode_first_bits(Band(*scan, component), scan->marks[index], block);
        }
        __syncwarp();
    }
    if (!dequantise(block.values, block.nonzero, dc, quantisers) || !block.regular)
        reject(job);
    __syncwarp();
    return inverse_dct<WARP>(block.values);
}

} // namespace jpeg_decode
