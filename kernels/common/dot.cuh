// Integer instructions that CUDA has no intrinsics for.
#pragma once

#include "common/launch.cuh"

// `sum` plus the products of four unsigned bytes with four signed 16-bit weights, two to a word.
__device__ __forceinline__ int dot_bytes(uint32_t bytes, uint2 weights, int sum) {
#ifdef __CUDA_ARCH__
    asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights.x), "r"(bytes));
    asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights.y), "r"(bytes));
#else
    for (int i = 0; i < 4; i++)
        sum += static_cast<int16_t>((i < 2 ? weights.x : weights.y) >> 16 * (i % 2)) *
               static_cast<uint8_t>(bytes >> 8 * i);
#endif
    return sum;
}

// Four numbers clipped to 0 to 255, as one word.
__device__ __forceinline__ uint32_t pack_clipped(int a, int b, int c, int d) {
#ifdef __CUDA_ARCH__
    uint32_t word;
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;" : "=r"(word) : "r"(d), "r"(c));
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;" : "+r"(word) : "r"(b), "r"(a));
    return word;
#else
    auto clipped = [](int value) { return static_cast<uint32_t>(ip_clamp(value, 0, 255)); };
    return clipped(a) | clipped(b) << 8 | clipped(c) << 16 | clipped(d) << 24;
#endif
}
