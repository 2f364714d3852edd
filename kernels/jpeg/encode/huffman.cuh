// The Huffman codes of one block, as a string of bits of its own.
#pragma once

#include "common/launch.cuh"
#include "jpeg/encode/tables.cuh"

namespace jpeg_encode {

// 22 bits for the DC difference, and 26 for each AC coefficient.
constexpr int MOST_BLOCK_WORDS = (22 + 63 * 26) / 32 + 1;

// The place of the highest bit that is set, or -1.
__device__ __forceinline__ int highest_bit(uint32_t value) {
#ifdef __CUDA_ARCH__
    int place;
    asm("bfind.u32 %0, %1;" : "=r"(place) : "r"(value));
    return place;
#else
    return value ? 31 - __builtin_clz(value) : -1;
#endif
}

struct BitWriter {
    uint32_t *words;
    int full_words;
    uint32_t pending; // its lowest `count` bits
    int count;
};

// At most 31 bits.
__device__ __forceinline__ void put_bits(BitWriter &writer, uint32_t bits, int length) {
    uint64_t joined = static_cast<uint64_t>(writer.pending) << (length & 31) | bits;
    writer.pending = static_cast<uint32_t>(joined);
    writer.count += length;
    if (writer.count >= 32) {
        writer.count -= 32;
        writer.words[writer.full_words++] = static_cast<uint32_t>(joined >> (writer.count & 31));
    }
}

__device__ __forceinline__ void put_code(BitWriter &writer, uint32_t entry, uint32_t value_bits) {
    put_bits(writer, entry >> LENGTH_BITS | value_bits, static_cast<int>(entry % (1 << LENGTH_BITS)));
}

// The code of the value's size, then the value; a negative one as the complement of its magnitude.
__device__ __forceinline__ void put_value(BitWriter &writer, const uint32_t *codes_by_size, int value) {
    int size = highest_bit(static_cast<uint32_t>(value < 0 ? -value : value)) + 1;
    put_code(writer, codes_by_size[size], static_cast<uint32_t>(value + (value >> 31)) & ~(~0U << size));
}

// Coefficient k is coefficients[k / 2 * PairStride + k % 2], and only those in `nonzero` are read: see TileData.
// Returns the number of bits in `words`, whose last one is filled up with zeros.
template <int PairStride>
__device__ __forceinline__ uint32_t encode_block(const CodeTable &table, int dc_difference, const int16_t *coefficients,
                                                 const uint32_t *nonzero, uint32_t *words) {
    BitWriter writer = {words, 0, 0, 0};
    put_value(writer, table.dc, dc_difference);
    int next = 1;
#pragma unroll
    for (int half = 0; half < 2; half++) {
        for (uint32_t left = nonzero[half]; left != 0;) {
            int bit = highest_bit(left), k = 32 * half + 31 - bit, run = k - next;
            left ^= 1U << bit;
            next = k + 1;
#pragma unroll 1
            for (; run >= 16; run -= 16)
                put_code(writer, table.ac[15 * AC_SIZES], 0);
            put_value(writer, table.ac + run * AC_SIZES, coefficients[(k >> 1) * (PairStride - 2) + k]);
        }
    }
    if (next < 64)
        put_code(writer, table.ac[0], 0);
    words[writer.full_words] = writer.pending << 1 << (31 - writer.count);
    return static_cast<uint32_t>(32 * writer.full_words + writer.count);
}

} // namespace jpeg_encode
