#pragma once

#include "common/launch.cuh"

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
