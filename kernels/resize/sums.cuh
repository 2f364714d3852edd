// Exact weighted sums on the tensor cores, at a lane's four places in a matrix. They stand in base 256 without the
// carries, because the weights come as three digits and a colour times its alpha as two bytes.
#pragma once

#include "common/matrix.cuh"
#include "resize/panels.cuh"

// Σ w·v
struct SampleSums {
    int digits[IP_WEIGHT_DIGITS][4] = {{IP_WEIGHT_HALF, IP_WEIGHT_HALF, IP_WEIGHT_HALF, IP_WEIGHT_HALF}};

    __device__ __forceinline__ void add(const LaneWeights &weights, uint2 samples) {
#pragma unroll
        for (int digit = 0; digit < IP_WEIGHT_DIGITS; digit++)
            add_byte_products(digits[digit], weights.digits[digit], samples);
    }

    __device__ __forceinline__ int at(int place) const {
        return with_half(place) - IP_WEIGHT_HALF;
    }

    __device__ __forceinline__ int with_half(int place) const {
        auto digit = [&](int which) { return static_cast<uint32_t>(digits[which][place]); };
        return static_cast<int>((digit(2) * 256 + digit(1)) * 256 + digit(0));
    }

    // Not yet clipped.
    __device__ __forceinline__ int level(int place) const {
        return with_half(place) >> IP_WEIGHT_BITS;
    }
};

// The low and the high bytes of eight products of bytes.
struct ProductBytes {
    uint2 low, high;

    __device__ __forceinline__ ProductBytes(uint2 colors, uint2 alphas) {
        multiply(colors.x, alphas.x, low.x, high.x);
        multiply(colors.y, alphas.y, low.y, high.y);
    }

    static __device__ __forceinline__ void multiply(uint32_t colors, uint32_t alphas, uint32_t &low, uint32_t &high) {
        auto product = [&](int byte) { return __dp4a(colors, alphas & 0xFFU << 8 * byte, 0U); };
        uint32_t first = product(1) * 65536 + product(0), second = product(3) * 65536 + product(2);
        low = __byte_perm(first, second, 0x6420);
        high = __byte_perm(first, second, 0x7531);
    }
};

// Σ w·a·c
struct ColorSums {
    int digits[IP_WEIGHT_DIGITS + 1][4] = {};

    __device__ __forceinline__ void add(const LaneWeights &weights, ProductBytes products) {
#pragma unroll
        for (int digit = 0; digit < IP_WEIGHT_DIGITS; digit++)
            add_byte_products(digits[digit], weights.digits[digit], products.low);
#pragma unroll
        for (int digit = 0; digit < IP_WEIGHT_DIGITS; digit++)
            add_byte_products(digits[digit + 1], weights.digits[digit], products.high);
    }

    __device__ __forceinline__ int64_t at(int place) const {
        int top = digits[3][place] * 256 + digits[2][place];
        return int64_t{top} * 65536 + (int64_t{digits[1][place]} * 256 + digits[0][place]);
    }
};
