// The symbols of one block, and their Huffman codes as a string of bits of its own.
#pragma once

#include "common/launch.cuh"
#include "jpeg/encode/tables.cuh"

namespace jpeg_encode {

// 23 bits for the DC difference, and 26 for each AC coefficient.
constexpr int MOST_BLOCK_WORDS = (23 + 63 * 26) / 32 + 1;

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

// A negative value's bits are the complement of its magnitude.
template <typename Visit>
__device__ __forceinline__ void visit_value(int first_entry, int value, Visit visit) {
    int size = highest_bit(static_cast<uint32_t>(value < 0 ? -value : value)) + 1;
    visit(first_entry + size, static_cast<uint32_t>(value + (value >> 31)) & ~(~0U << size));
}

// Calls `visit` with each symbol's entry in a table, and the bits that follow its code. Coefficient k is
// coefficients[k / 2 * PairStride + k % 2], and only those in `nonzero` are read: see TileData.
template <int PairStride, typename Visit>
__device__ __forceinline__ void visit_symbols(int dc_difference, const int16_t *coefficients, const uint32_t *nonzero,
                                              Visit visit) {
    visit_value(DC_ENTRIES, dc_difference, visit);
    int next = 1;
#pragma unroll
    for (int half = 0; half < 2; half++) {
        for (uint32_t left = nonzero[half]; left != 0;) {
            int bit = highest_bit(left), k = 32 * half + 31 - bit, run = k - next;
            left ^= 1U << bit;
            next = k + 1;
#pragma unroll 1
            for (; run >= 16; run -= 16)
                visit(SIXTEEN_ZEROS, 0);
            visit_value(run * AC_SIZES, coefficients[(k >> 1) * (PairStride - 2) + k], visit);
        }
    }
    if (next < 64)
        visit(END_OF_BLOCK, 0);
}

// Returns the number of bits in `words`, whose last one is filled up with zeros.
template <int PairStride>
__device__ __forceinline__ uint32_t encode_block(const CodeTable &table, int dc_difference, const int16_t *coefficients,
                                                 const uint32_t *nonzero, uint32_t *words) {
    BitWriter writer = {words, 0, 0, 0};
    visit_symbols<PairStride>(dc_difference, coefficients, nonzero, [&](int index, uint32_t value_bits) {
        uint32_t entry = table.entries[index];
        put_bits(writer, entry >> LENGTH_BITS | value_bits, static_cast<int>(entry % (1 << LENGTH_BITS)));
    });
    words[writer.full_words] = writer.pending << 1 << (31 - writer.count);
    return static_cast<uint32_t>(32 * writer.full_words + writer.count);
}

} // namespace jpeg_encode
