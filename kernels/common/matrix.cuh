// The tensor cores' exact product of bytes.
#pragma once

#include "common/launch.cuh"

// A warp adds to a 16x8 matrix of sums the product of 16x32 unsigned and 32x8 signed bytes. Each group of four lanes,
// number g = lane / 4, shares the 32 terms of rows g (`upper`) and g + 8 (`lower`) and of column g (`column`), in any
// order that is the same for all. A lane's sums are those of columns 2 * (lane % 4) and the next, for its upper and
// then its lower row.
__device__ __forceinline__ void add_byte_products(int (&sums)[4], uint2 upper, uint2 lower, uint2 column) {
#if !defined(__CUDACC__)
    emulator::add_byte_products(sums, upper, column);
    emulator::add_byte_products(sums + 2, lower, column);
#elif __CUDA_ARCH__ >= 800
    asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
                 : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
                 : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(column.x), "r"(column.y));
#else
#pragma unroll
    for (int i = 0; i < 4; i++) {
        uint2 row = i % 2 ? lower : upper;
        asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.u8.s8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
                     : "+r"(sums[i % 2 * 2]), "+r"(sums[i % 2 * 2 + 1])
                     : "r"(i < 2 ? row.x : row.y), "r"(i < 2 ? column.x : column.y));
    }
#endif
}
