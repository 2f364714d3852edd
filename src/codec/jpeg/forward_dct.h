// The accurate integer forward DCT of one block, with libjpeg's results.
#pragma once

#include "core/portable.h"

// A block must stay in a GPU thread's registers.
#if defined(__CUDA_ARCH__)
#define IP_JPEG_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define IP_JPEG_UNROLL
#else
#define IP_JPEG_UNROLL _Pragma("GCC unroll 64")
#endif

// Eight values `step` apart. libjpeg's butterflies round only at their end, so multiplied out into these 13-bit
// weights they give the same sums, in multiply-adds. The rows keep two extra bits, which the columns drop.
IP_SHARED void ip_jpeg_dct_line(int *line, size_t step) {
    bool row = step == 1;
    int shift = row ? 11 : 15, half = 1 << (shift - 1), sum[4], difference[4];
    IP_JPEG_UNROLL
    for (size_t i = 0; i < 4; i++) {
        sum[i] = line[i * step] + line[(7 - i) * step];
        difference[i] = line[i * step] - line[(7 - i) * step];
    }
    int outer = sum[0] + sum[3], inner = sum[1] + sum[2];
    line[0] = row ? (outer + inner) * 4 : (outer + inner + 2) >> 2;
    line[4 * step] = row ? (outer - inner) * 4 : (outer - inner + 2) >> 2;
    outer = sum[0] - sum[3];
    inner = sum[1] - sum[2];
    line[2 * step] = (half + 10703 * outer + 4433 * inner) >> shift;
    line[6 * step] = (half + 4433 * outer - 10704 * inner) >> shift;
    int a = difference[0], b = difference[1], c = difference[2], d = difference[3];
    line[1 * step] = (half + 11363 * a + 9633 * b + 6437 * c + 2260 * d) >> shift;
    line[3 * step] = (half + 9633 * a - 2259 * b - 11362 * c - 6436 * d) >> shift;
    line[5 * step] = (half + 6437 * a - 11362 * b + 2261 * c + 9633 * d) >> shift;
    line[7 * step] = (half + 2260 * a - 6436 * b + 9633 * c - 11363 * d) >> shift;
}

// Samples of 0 to 255 become eight times their coefficients.
IP_SHARED void ip_jpeg_forward_dct(int *block) {
    IP_JPEG_UNROLL
    for (size_t row = 0; row < 8; row++)
        ip_jpeg_dct_line(block + 8 * row, 1);
    IP_JPEG_UNROLL
    for (size_t column = 0; column < 8; column++)
        ip_jpeg_dct_line(block + column, 8);
    block[0] -= 64 * 128; // centring the samples changes no other coefficient
}
