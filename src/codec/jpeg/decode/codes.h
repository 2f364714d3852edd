// A Huffman table in the form that decodes up to two coefficients a lookup.
#pragma once

#include "codec/jpeg/frame.h"

enum {
    IP_JPEG_AC_LOOKUP_BITS = 11,
    IP_JPEG_DC_LOOKUP_BITS = 9,
    IP_JPEG_LONGEST_LOOKUP = 17, // three of them leave the next one's bits, of the 64 of a refill
    IP_JPEG_BLOCK_END = 128,     // as an advance: it leaves any block, and the index before it can be told
};

// The last symbol needs only its code and its sign within the lookup's bits. The rest of its value is linear in the
// bits that follow, so the value is all the bits taken plus `offset`, in 16 bits.
typedef struct ip_jpeg_values {
    uint8_t first_advance; // through the zigzag order. A lone symbol counts as both the first and the last.
    int8_t first_value;
    uint16_t offset;
} ip_jpeg_values;

// The codes of a length, moved to the top of 16 bits, lie below `ends[length]`.
typedef struct ip_jpeg_code_list {
    uint32_t ends[IP_JPEG_LONGEST_CODE + 1];
    int32_t symbol_offsets[IP_JPEG_LONGEST_CODE + 1]; // from a code to its place in `symbols`
    const uint8_t *symbols;
} ip_jpeg_code_list;

// Each field has its own array, so that only what a loop reads takes room in the first-level cache.
typedef struct ip_jpeg_codes {
    uint8_t
        ac_lengths[1 << IP_JPEG_AC_LOOKUP_BITS]; // of all the bits taken; 0 when the symbol is too long for a lookup
    uint8_t ac_advances[1 << IP_JPEG_AC_LOOKUP_BITS]; // of both symbols
    ip_jpeg_values ac_values[1 << IP_JPEG_AC_LOOKUP_BITS];
    uint8_t second_lengths[1 << IP_JPEG_AC_LOOKUP_BITS]; // 0 when there is one symbol
    uint8_t dc_lengths[1 << IP_JPEG_DC_LOOKUP_BITS];
    uint16_t dc_offsets[1 << IP_JPEG_DC_LOOKUP_BITS];
    ip_jpeg_code_list ac_list, dc_list;
} ip_jpeg_codes;

void ip_jpeg_list_codes(const uint8_t *counts, ip_jpeg_code_list *list);

// Of the code at the top of these bits. It is beyond the longest where there is none.
static inline int ip_jpeg_code_length_at(const ip_jpeg_code_list *list, uint64_t bits) {
    uint32_t window = (uint32_t)(bits >> (64 - IP_JPEG_LONGEST_CODE));
    int length = 1;
    for (int shorter = 1; shorter <= IP_JPEG_LONGEST_CODE; shorter++)
        length += window >= list->ends[shorter];
    return length;
}

// From two tables as a DHT segment holds them, which ip_jpeg_parse_frame found sound.
void ip_jpeg_build_codes(const uint8_t *dc, const uint8_t *ac, ip_jpeg_codes *codes);

// Like libjpeg, it ends the block at every symbol without a value but the run of sixteen zeros.
static inline int ip_jpeg_advance_of(int symbol) {
    return symbol % 16 == 0 && symbol != 0xf0 ? IP_JPEG_BLOCK_END : symbol / 16 + 1;
}
