// RGB to YCbCr and chroma downsampling with libjpeg's rounding, on rows of eight packed pixels.
#pragma once

#include "common/launch.cuh"

namespace jpeg_encode {

// Adds `first` and `second` times two neighbouring bytes of a word: its low two, or its high two.
template <bool High, bool Signed>
__device__ __forceinline__ uint32_t add_products(uint32_t sum, int first, int second, uint32_t bytes) {
#ifdef __CUDA_ARCH__
    uint32_t weights = (static_cast<uint32_t>(first) & 0xFFFF) | static_cast<uint32_t>(second) << 16;
    if (!Signed)
        return High ? __dp2a_hi(weights, bytes, sum) : __dp2a_lo(weights, bytes, sum);
    if (High)
        asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
    else
        asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
    return sum;
#else
    uint32_t pair = High ? bytes >> 16 : bytes;
    return sum +
           static_cast<uint32_t>(first * static_cast<int>(pair & 255) + second * static_cast<int>(pair >> 8 & 255));
#endif
}

// A pixel lies in two byte pairs wherever it starts, so it takes two dot products and no unpacking.
template <int Red, int Green, int Blue, int Offset>
__device__ __forceinline__ uint32_t weigh_pixel(const uint32_t *row, int x) {
    constexpr bool SIGNED = Red < 0 || Green < 0 || Blue < 0;
    const uint32_t *words = row + 3 * x / 4;
    switch (3 * x % 4) {
    case 0:
        return add_products<true, SIGNED>(add_products<false, SIGNED>(Offset, Red, Green, words[0]), Blue, 0, words[0]);
    case 1:
        return add_products<true, SIGNED>(add_products<false, SIGNED>(Offset, 0, Red, words[0]), Green, Blue, words[0]);
    case 2:
        return add_products<false, SIGNED>(add_products<true, SIGNED>(Offset, Red, Green, words[0]), Blue, 0, words[1]);
    default:
        return add_products<false, SIGNED>(add_products<true, SIGNED>(Offset, 0, Red, words[0]), Green, Blue, words[1]);
    }
}

__device__ __forceinline__ int luma_of(const uint32_t *row, int x) {
    return static_cast<int>(weigh_pixel<19595, 38470, 7471, 32768>(row, x) >> 16);
}

// 255 less Cb (component 0) or Cr: their weight of 32768 fits 16 signed bits only when negated.
__device__ __forceinline__ uint32_t inverted_chroma_of(const uint32_t *row, int x, int component) {
    constexpr int OFFSET = (256 << 16) - 1 - ((128 << 16) + 32767);
    return (component == 0 ? weigh_pixel<11059, 21709, -32768, OFFSET>(row, x)
                           : weigh_pixel<-32768, 27439, 5329, OFFSET>(row, x)) >>
           16;
}

// Four chroma samples in a word, from pixel `first` on of `Down` rows. The rounding alternates along a halved row.
template <int Across, int Down>
__device__ __forceinline__ uint32_t chroma_word(const uint32_t (*rows)[6], int first, int component) {
    constexpr int COUNT = Across * Down;
    uint32_t word = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) {
        uint32_t bias = Across == 1 ? Down / 2 : COUNT / 4 + i % 2;
        uint32_t inverted = COUNT - 1 - bias;
#pragma unroll
        for (int tap = 0; tap < COUNT; tap++)
            inverted += inverted_chroma_of(rows[tap / Across], first + i * Across + tap % Across, component);
        word += inverted / COUNT << 8 * i;
    }
    return ~word;
}

// Repeats the last of `count` pixels through a row of eight.
template <int Channels>
__device__ __forceinline__ void repeat_last_pixel(uint32_t *row, const uint8_t *last, int count) {
    uint64_t pixel = Channels == 1 ? last[0] * 0x010101U : last[0] | last[1] << 8 | last[2] << 16;
    uint64_t repeated = pixel | pixel << 24;
#pragma unroll
    for (int i = 0; i < 2 * Channels; i++) {
        uint32_t beyond = static_cast<uint32_t>(~uint64_t{0} << 8 * ip_clamp(count * Channels - 4 * i, 0, 4));
        row[i] = (row[i] & ~beyond) | (static_cast<uint32_t>(repeated >> 8 * (i % 3)) & beyond);
    }
}

} // namespace jpeg_encode
