// The standard Huffman tables, in the form that coding a value needs.
#pragma once

#include "codec/jpeg/head.h"

namespace jpeg_encode {

constexpr int AC_SIZES = 11; // 0 to 10 bits; an odd row length also spreads the runs over the memory banks
constexpr int LENGTH_BITS = 5;

// An entry is a code with room for its value's bits after it, above the length of both in LENGTH_BITS bits.
struct CodeTable {
    uint32_t ac[16 * AC_SIZES]; // by run and size
    uint32_t dc[16];            // by size
};

struct CodeTables {
    CodeTable of[2]; // luma and chroma
};

inline void assign_codes(ip_bytes definition, uint32_t *entries) {
    const uint8_t *counts = definition.data, *symbol = counts + 16;
    uint32_t code = 0;
    for (uint32_t length = 1; length <= 16; length++, code *= 2)
        for (int i = 0; i < counts[length - 1]; i++, symbol++, code++) {
            uint32_t run = *symbol / 16, size = *symbol % 16;
            entries[run * AC_SIZES + size] = code << size << LENGTH_BITS | (length + size);
        }
}

inline CodeTables standard_code_tables() {
    CodeTables tables = {};
    for (int chroma = 0; chroma < 2; chroma++) {
        assign_codes(ip_jpeg_standard_huffman(chroma, false), tables.of[chroma].dc);
        assign_codes(ip_jpeg_standard_huffman(chroma, true), tables.of[chroma].ac);
    }
    return tables;
}

} // namespace jpeg_encode
