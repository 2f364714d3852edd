// The alpha rule on the tensor cores. A colour times its alpha is two bytes, and each goes through the matrix of
// weights.
#pragma once

#include "common/matrix.cuh"
#include "resize/resize.h"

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

// Σ w·a·c for a lane's four places in a matrix, in base 256 without the carries.
struct ColorSums {
    int digits[IP_WEIGHT_DIGITS + 1][4] = {};

    __device__ __forceinline__ void add(ProductBytes upper, ProductBytes lower, const uint2 *weights) {
#pragma unroll
        for (int digit = 0; digit < IP_WEIGHT_DIGITS; digit++)
            add_byte_products(digits[digit], upper.low, lower.low, weights[digit]);
#pragma unroll
        for (int digit = 0; digit < IP_WEIGHT_DIGITS; digit++)
            add_byte_products(digits[digit + 1], upper.high, lower.high, weights[digit]);
    }

    __device__ __forceinline__ int64_t at(int place) const {
        int top = digits[3][place] * 256 + digits[2][place];
        return int64_t{top} * 65536 + (int64_t{digits[1][place]} * 256 + digits[0][place]);
    }
};

// Taps of one alpha give a whole level, but for the rounding of the weights. So few others need to be looked at.
__device__ __forceinline__ bool may_have_one_alpha(int alpha_sum, int most_taps) {
    int fraction = ((alpha_sum + IP_WEIGHT_HALF) & (2 * IP_WEIGHT_HALF - 1)) - IP_WEIGHT_HALF;
    return abs(fraction) <= 128 * most_taps;
}

__device__ __forceinline__ bool all_equal(const uint8_t *bytes, int count) {
    int same = 1;
    while (same < count && bytes[same] == bytes[0])
        same++;
    return same >= count;
}
