// weighted_16.h on the eight samples of one aligned load. With alpha, those are whole pixels.
#pragma once

#include "common/pixel_16.cuh"
#include "shared/stencil/weighted_16.h"

constexpr int OCTET = 8;

struct alignas(16) FloatOctet {
    float values[OCTET];
};

struct LevelOctet {
    uint32_t words[OCTET / 2];

    __device__ LevelOctet(const ip_image &image, int y, int first_sample) {
        uint4 loaded = __ldg(reinterpret_cast<const uint4 *>(ip_row_16(&image, y) + first_sample));
        words[0] = loaded.x, words[1] = loaded.y, words[2] = loaded.z, words[3] = loaded.w;
    }

    __device__ __forceinline__ int level(int i) const {
        return static_cast<int>(i % 2 ? words[i / 2] >> 16 : words[i / 2] & UINT16_MAX);
    }

    template <int Channels>
    __device__ __forceinline__ float weighed(int i) const {
        return ip_weighed(level(i), level(ip_has_alpha(Channels) ? i | (Channels - 1) : i), i % Channels, Channels);
    }
};
