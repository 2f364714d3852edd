// Builds the look-up table of a code from the file's own segment.
#pragma once

#include "common/launch.cuh"
#include "jpeg/decode/huffman.h"

namespace jpeg_decode {

constexpr int SYMBOL_THREADS = 256; // one for each symbol

// The whole thread block calls it, and it calls `put(index, step)` for each entry. It is a barrier.
template <typename Put>
__device__ __forceinline__ void build_steps(const uint8_t *counts, int code_class, ip_canonical_code &kept, Put put) {
    __shared__ ip_canonical_code code;
    int thread = static_cast<int>(threadIdx.x);
    ip_describe_symbol(&code, counts, code_class, thread);
    kept.steps[thread] = code.steps[thread];
    if (thread < IP_JPEG_LONGEST_CODE) {
        ip_describe_codes(&code, counts, thread + 1);
        kept.limit[thread] = code.limit[thread];
        kept.rank_offset[thread] = code.rank_offset[thread];
    }
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < IP_LOOKUP_SIZE; i += SYMBOL_THREADS)
        put(i, ip_step_entry(&code, i));
    __syncthreads();
}

} // namespace jpeg_decode
