// Weighted sums of four taps at a time, exact to the weights' 22 bits, in three dot-product instructions.
#pragma once

#include "common/launch.cuh"
#include "resize/resize.h"

struct GroupWeights {
    uint32_t high[2]; // signed 16-bit pairs
    uint32_t low;     // bytes
};

__device__ __forceinline__ GroupWeights load_group(const ip_taps *taps, int group) {
    uint4 pairs = __ldg(reinterpret_cast<const uint4 *>(ip_weights_of(taps)) + group);
    return {{pairs.x, pairs.z}, __byte_perm(pairs.y, pairs.w, 0x6420)};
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
#ifdef __CUDA_ARCH__
        // CUDA has no intrinsic for signed weights with unsigned samples.
        asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(high) : "r"(weights.high[0]), "r"(samples));
        asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(high) : "r"(weights.high[1]), "r"(samples));
#else
        for (int i = 0; i < 4; i++)
            high += static_cast<int16_t>(weights.high[i / 2] >> 16 * (i % 2)) * static_cast<uint8_t>(samples >> 8 * i);
#endif
    }

    __device__ __forceinline__ uint32_t sample() const {
        return ip_resized_sample(static_cast<int>(static_cast<uint32_t>(high) * 256 + low));
    }
};

// From four interleaved pixels to a word for each channel. With four channels this transposes 4x4 bytes.
template <int Channels>
__device__ __forceinline__ void separate_channels(const uint32_t *pixels, uint32_t *channels) {
    if constexpr (Channels == 1) {
        channels[0] = pixels[0];
    } else if constexpr (Channels == 2) {
        channels[0] = __byte_perm(pixels[0], pixels[1], 0x6420);
        channels[1] = __byte_perm(pixels[0], pixels[1], 0x7531);
    } else if constexpr (Channels == 3) {
        uint32_t early = __byte_perm(pixels[0], pixels[1], 0x5241), late = __byte_perm(pixels[1], pixels[2], 0x5263);
        channels[0] = __byte_perm(pixels[0], late, 0x7630);
        channels[1] = __byte_perm(early, late, 0x5410);
        channels[2] = __byte_perm(early, pixels[2], 0x7432);
    } else {
#pragma unroll
        for (int half = 0; half < 2; half++) {
            uint32_t early = __byte_perm(pixels[0], pixels[1], half ? 0x7362 : 0x5140);
            uint32_t late = __byte_perm(pixels[2], pixels[3], half ? 0x7362 : 0x5140);
            channels[2 * half] = __byte_perm(early, late, 0x5410);
            channels[2 * half + 1] = __byte_perm(early, late, 0x7632);
        }
    }
}
