// The tensor cores' exact product of bytes.
#pragma once

#include "common/launch.cuh"

// A warp adds to a 16x8 matrix of sums the product of 16x32 signed and 32x8 unsigned bytes. Each group of four lanes,
// number g = lane / 4, shares the 32 terms of column g and of two rows, in any order that is the same for all. A lane's
// terms of the first row are in `rows.x` and `rows.z`. Its sums are those of columns 2 * (lane % 4) and the next, for
// the first and then the second row.
__device__ __forceinline__ void add_byte_products(int (&sums)[4], uint4 rows, uint2 column) {
#if !defined(__CUDACC__)
    emulator::add_byte_products(sums, rows, column);
#elif __CUDA_ARCH__ >= 800
    asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.s8.u8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
                 : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
                 : "r"(rows.x), "r"(rows.y), "r"(rows.z), "r"(rows.w), "r"(column.x), "r"(column.y));
#else
    const uint32_t words[] = {rows.x, rows.y, rows.z, rows.w};
#pragma unroll
    for (int i = 0; i < 4; i++)
        asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.u8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
                     : "+r"(sums[i % 2 * 2]), "+r"(sums[i % 2 * 2 + 1])
                     : "r"(words[i]), "r"(i < 2 ? column.x : column.y));
#endif
}
