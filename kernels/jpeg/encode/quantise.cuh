// The two ways to quantise a block, which is in zigzag order. A kernel takes one as a parameter.
#pragma once

#include "codec/jpeg/perceptual/model.h"
#include "common/launch.cuh"

namespace jpeg_encode {

// With libjpeg's results.
struct Rounding {
    // Just above 2^32 / divisor, which sends halves away from zero. Values stay below 2^14 and divisors below 2^11, so
    // the excess never carries any other quotient over a half.
    int32_t reciprocals[IP_JPEG_MAX_COMPONENTS][64];

    static Rounding of(const ip_jpeg_coding &coding) {
        Rounding made;
        for (int component = 0; component < IP_JPEG_MAX_COMPONENTS; component++)
            for (int k = 0; k < 64; k++)
                made.reciprocals[component][k] = (1 << 29) / coding.steps[component][k] + 1;
        return made;
    }

    __device__ __forceinline__ void quantise(int component, int *block) const {
#pragma unroll
        for (int k = 0; k < 64; k++)
            block[k] = static_cast<int>(
                (static_cast<int64_t>(block[k]) * reciprocals[component][k] + (int64_t{1} << 31)) >> 32);
    }
};

struct DeadZones {
    ip_jpeg_zones zones[IP_JPEG_MAX_COMPONENTS];

    static DeadZones of(const ip_jpeg_coding &coding) {
        DeadZones made;
        for (int component = 0; component < IP_JPEG_MAX_COMPONENTS; component++)
            ip_jpeg_set_zones(&coding, component, &made.zones[component]);
        return made;
    }

    __device__ __forceinline__ void quantise(int component, int *block) const {
        ip_jpeg_quantise_in_zones(&zones[component], block);
    }
};

// Where in a block, row by row, the k-th coefficient of the scan lies.
__device__ __forceinline__ int zigzag(int k) {
    constexpr uint8_t PLACES[64] = {0,  1,  8,  16, 9,  2,  3,  10, 17, 24, 32, 25, 18, 11, 4,  5,
                                    12, 19, 26, 33, 40, 48, 41, 34, 27, 20, 13, 6,  7,  14, 21, 28,
                                    35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23, 30, 37, 44, 51,
                                    58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63};
    return PLACES[k];
}

} // namespace jpeg_encode
