// Weighted sums of four taps at a time, exact to the weights' 22 bits, in three dot-product instructions.
#pragma once

#include "common/dot.cuh"
#include "common/separate.cuh"
#include "resize/resize.h"

struct GroupWeights {
    uint2 high;   // signed 16-bit pairs
    uint32_t low; // bytes
};

__device__ __forceinline__ GroupWeights load_group(const ip_taps *taps, int group) {
    uint4 pairs = __ldg(reinterpret_cast<const uint4 *>(ip_weight_pairs(taps)) + group);
    return {make_uint2(pairs.x, pairs.z), __byte_perm(pairs.y, pairs.w, 0x6420)};
}

// For taps without a lead.
__device__ __forceinline__ int load_weight(const ip_taps *taps, int tap) {
    uint2 pair = __ldg(reinterpret_cast<const uint2 *>(ip_weight_pairs(taps)) + tap / 2);
    return static_cast<int>(__byte_perm(pair.x, pair.y, tap % 2 ? 0x3260 : 0x1040)) >> 8;
}

__device__ __forceinline__ ip_taps load_taps(const ip_taps *taps) {
    uint4 words = __ldg(reinterpret_cast<const uint4 *>(taps));
    return {static_cast<int>(words.x), static_cast<int>(words.y), static_cast<int>(words.z), static_cast<int>(words.w)};
}

struct Sum {
    int high = 0;
    uint32_t low = IP_WEIGHT_HALF;

    __device__ __forceinline__ void add(uint32_t samples, const GroupWeights &weights) {
        low = __dp4a(samples, weights.low, low);
        high = dot_bytes(samples, weights.high, high);
    }

    // Not yet clipped.
    __device__ __forceinline__ int level() const {
        return static_cast<int>(static_cast<uint32_t>(high) * 256 + low) >> IP_WEIGHT_BITS;
    }
};
