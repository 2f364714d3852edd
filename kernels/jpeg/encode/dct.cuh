// The accurate integer forward DCT and quantisation of one block, with libjpeg's results.
#pragma once

#include "common/launch.cuh"

namespace jpeg_encode {

// Eight values `Step` apart. libjpeg's butterflies round only at their end, so multiplied out into these 13-bit
// weights they give the same sums, in multiply-adds. The rows keep two extra bits, which the columns drop.
template <int Step>
__device__ __forceinline__ void dct_line(int *line) {
    constexpr bool ROW = Step == 1;
    constexpr int SHIFT = ROW ? 11 : 15, HALF = 1 << (SHIFT - 1);
    int sum[4], difference[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        sum[i] = line[i * Step] + line[(7 - i) * Step];
        difference[i] = line[i * Step] - line[(7 - i) * Step];
    }
    int outer = sum[0] + sum[3], inner = sum[1] + sum[2];
    line[0] = ROW ? (outer + inner) * 4 : (outer + inner + 2) >> 2;
    line[4 * Step] = ROW ? (outer - inner) * 4 : (outer - inner + 2) >> 2;
    outer = sum[0] - sum[3];
    inner = sum[1] - sum[2];
    line[2 * Step] = (HALF + 10703 * outer + 4433 * inner) >> SHIFT;
    line[6 * Step] = (HALF + 4433 * outer - 10704 * inner) >> SHIFT;
    int a = difference[0], b = difference[1], c = difference[2], d = difference[3];
    line[1 * Step] = (HALF + 11363 * a + 9633 * b + 6437 * c + 2260 * d) >> SHIFT;
    line[3 * Step] = (HALF + 9633 * a - 2259 * b - 11362 * c - 6436 * d) >> SHIFT;
    line[5 * Step] = (HALF + 6437 * a - 11362 * b + 2261 * c + 9633 * d) >> SHIFT;
    line[7 * Step] = (HALF + 2260 * a - 6436 * b + 9633 * c - 11363 * d) >> SHIFT;
}

// Samples of 0 to 255 become eight times their coefficients.
__device__ __forceinline__ void forward_dct(int *block) {
#pragma unroll
    for (int row = 0; row < 8; row++)
        dct_line<1>(block + 8 * row);
#pragma unroll
    for (int column = 0; column < 8; column++)
        dct_line<8>(block + column);
    block[0] -= 64 * 128; // centring the samples changes no other coefficient
}

// Just above 2^32 / divisor, which sends halves away from zero. Values stay below 2^14 and divisors below 2^11, so the
// excess never carries any other quotient over a half.
IP_SHARED int32_t reciprocal_of(int step) {
    return static_cast<int32_t>((1U << 29) / static_cast<uint32_t>(step) + 1);
}

__device__ __forceinline__ int quantise(int value, int32_t reciprocal) {
    return static_cast<int>((static_cast<int64_t>(value) * reciprocal + (int64_t{1} << 31)) >> 32);
}

// Where in a block, row by row, the k-th coefficient of the scan lies.
__device__ __forceinline__ int zigzag(int k) {
    constexpr uint8_t PLACES[64] = {0,  1,  8,  16, 9,  2,  3,  10, 17, 24, 32, 25, 18, 11, 4,  5,
                                    12, 19, 26, 33, 40, 48, 41, 34, 27, 20, 13, 6,  7,  14, 21, 28,
                                    35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23, 30, 37, 44, 51,
                                    58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63};
    return PLACES[k];
}

} // namespace jpeg_encode
