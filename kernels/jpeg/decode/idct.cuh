// libjpeg's accurate integer inverse DCT, of one block in one thread's registers.
#pragma once

#include "jpeg/decode/picture.cuh"

namespace jpeg_decode {

// Clips four numbers to bytes. The first goes to the lowest.
__device__ __forceinline__ uint32_t pack_clipped(int a, int b, int c, int d) {
#ifdef __CUDA_ARCH__
    uint32_t upper, all;
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;" : "=r"(upper) : "r"(d), "r"(c));
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;" : "=r"(all) : "r"(b), "r"(a), "r"(upper));
    return all;
#else
    auto clip = [](int value) { return static_cast<uint32_t>(ip_clamp(value, 0, 255)); };
    return clip(a) | clip(b) << 8 | clip(c) << 16 | clip(d) << 24;
#endif
}

__device__ __forceinline__ uint2 pack_clipped(const int *eight) {
    return make_uint2(pack_clipped(eight[0], eight[1], eight[2], eight[3]),
                      pack_clipped(eight[4], eight[5], eight[6], eight[7]));
}

// The place in the zigzag order of the coefficient in this row and column.
__host__ __device__ constexpr int zigzag_index(int row, int column) {
    int diagonal = row + column;
    if (diagonal < IP_JPEG_BLOCK_SIDE)
        return diagonal * (diagonal + 1) / 2 + (diagonal % 2 ? row : column);
    return IP_JPEG_BLOCK_AREA - 1 - (14 - diagonal) * (15 - diagonal) / 2 - (7 - (diagonal % 2 ? row : column));
}

// The factorisation of Loeffler, Ligtenberg and Moschytz with constants of 13 fractional bits, its shared products
// multiplied out so that each line is a chain of multiply-adds. Unsigned, because an irregular block may overflow.
template <int Shift, uint32_t Offset>
__device__ __forceinline__ void inverse_dct_line(int *line) {
    uint32_t in[IP_JPEG_BLOCK_SIDE];
#pragma unroll
    for (int i = 0; i < IP_JPEG_BLOCK_SIDE; i++)
        in[i] = static_cast<uint32_t>(line[i]);
    uint32_t base = in[0] * 8192 + (Offset << Shift) + (1U << (Shift - 1));
    uint32_t sum = base + in[4] * 8192, difference = base - in[4] * 8192;
    uint32_t outer = in[2] * 10703 + in[6] * 4433, inner = in[2] * 4433 - in[6] * 10704;
    const uint32_t even[] = {sum + outer, difference + inner, difference - inner, sum - outer};

    uint32_t sum_3_7 = in[3] + in[7], sum_1_5 = in[1] + in[5];
    uint32_t for_3_7 = sum_1_5 * 9633 - sum_3_7 * 6436, for_1_5 = sum_3_7 * 9633 + sum_1_5 * 6437;
    const uint32_t odd[] = {for_1_5 + in[1] * 4926 - in[7] * 7373, for_3_7 + in[3] * 4177 - in[5] * 20995,
                            for_1_5 - in[5] * 4176 - in[3] * 20995, for_3_7 - in[7] * 4927 - in[1] * 7373};
#pragma unroll
    for (int i = 0; i < 4; i++) {
        line[i] = static_cast<int>(even[i] + odd[i]) >> Shift;
        line[7 - i] = static_cast<int>(even[i] - odd[i]) >> Shift;
    }
}

struct Samples {
    uint2 rows[IP_JPEG_BLOCK_SIDE];
};

// The coefficients are in zigzag order, `Stride` apart.
template <int Stride>
__device__ __forceinline__ Samples inverse_dct(const int16_t *coefficients) {
    int block[IP_JPEG_BLOCK_SIDE][IP_JPEG_BLOCK_SIDE];
#pragma unroll
    for (int column = 0; column < IP_JPEG_BLOCK_SIDE; column++) {
        int line[IP_JPEG_BLOCK_SIDE];
#pragma unroll
        for (int row = 0; row < IP_JPEG_BLOCK_SIDE; row++)
            line[row] = coefficients[ptrdiff_t{zigzag_index(row, column)} * Stride];
        inverse_dct_line<11, 0>(line);
#pragma unroll
        for (int row = 0; row < IP_JPEG_BLOCK_SIDE; row++)
            block[row][column] = line[row];
    }
    Samples samples;
#pragma unroll
    for (int row = 0; row < IP_JPEG_BLOCK_SIDE; row++) {
        inverse_dct_line<18, 128>(block[row]);
        samples.rows[row] = pack_clipped(block[row]);
    }
    return samples;
}

} // namespace jpeg_decode
