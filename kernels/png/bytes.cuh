// Handling bytes a word at a time.
#pragma once

#include "common/launch.cuh"

namespace png {

// Ones in the bytes of a vector's word that come before byte `count` of the vector.
__device__ __forceinline__ uint32_t bytes_before(int count, int word) {
    return __funnelshift_lc(0xFFFFFFFF, 0, max(8 * (count - 4 * word), 0));
}

// By a whole block, with any alignment. It may read up to seven bytes after the source.
template <int Threads>
__device__ __forceinline__ void copy_bytes(uint8_t *target, const uint8_t *source, uint32_t size) {
    uint32_t head = min(static_cast<uint32_t>(-reinterpret_cast<uintptr_t>(target) % 4), size);
    uint32_t words = (size - head) / 4, tail = head + 4 * words;
    auto skew = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(source + head) % 4);
    const auto *source_words = reinterpret_cast<const uint32_t *>(source + head - skew);
    auto *target_words = reinterpret_cast<uint32_t *>(target + head);
#pragma unroll 4
    for (uint32_t i = threadIdx.x; i < words; i += Threads)
        target_words[i] = __funnelshift_r(__ldg(source_words + i), __ldg(source_words + i + 1), 8 * skew);
    if (threadIdx.x < head)
        target[threadIdx.x] = source[threadIdx.x];
    if (tail + threadIdx.x < size)
        target[tail + threadIdx.x] = source[tail + threadIdx.x];
}

} // namespace png
