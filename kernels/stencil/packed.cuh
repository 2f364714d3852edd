// Samples packed in a register: four as bytes, or a pair in 16 bits each.
#pragma once

#include "common/launch.cuh"
#include "shared/stencil/alpha.h"

__device__ __forceinline__ int byte_of(uint32_t word, int byte) {
    return static_cast<int>(__byte_perm(word, 0, 0x4440 + byte));
}

__device__ __forceinline__ uint32_t even_bytes(uint32_t word) {
    return __byte_perm(word, 0, 0x4240);
}

__device__ __forceinline__ uint32_t odd_bytes(uint32_t word) {
    return __byte_perm(word, 0, 0x4341);
}

// For a weight below 256. The dot product instruction saves unpacking the pair.
__device__ __forceinline__ void add_weighted_halves(uint32_t pair, uint32_t weight, uint32_t &low, uint32_t &high) {
    uint32_t selectors = weight * 0x01000001U;
    low = __dp2a_lo(pair, selectors, low);
    high = __dp2a_hi(pair, selectors, high);
}

// A word of byte `Byte` of each value.
template <int Byte>
__device__ __forceinline__ uint32_t pack_bytes(uint32_t first, uint32_t second, uint32_t third, uint32_t fourth) {
    constexpr uint32_t BOTH = 0x40 + 0x11 * Byte;
    return __byte_perm(__byte_perm(first, second, BOTH), __byte_perm(third, fourth, BOTH), 0x5410);
}

__device__ __forceinline__ uint32_t keep_alpha(uint32_t result, uint32_t source, int channels) {
    return (result & ~ip_alpha_bits(channels)) | (source & ip_alpha_bits(channels));
}

// Of each half of three pairs.
__device__ __forceinline__ uint32_t least_of(uint32_t a, uint32_t b, uint32_t c) {
    return __vminu2(__vminu2(a, b), c);
}
