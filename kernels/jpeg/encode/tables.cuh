// Huffman tables, in the form that coding a value needs.
#pragma once

#include "codec/jpeg/standard_tables.h"

namespace jpeg_encode {

constexpr int AC_SIZES = 11; // 0 to 10 bits; an odd row length also spreads the runs over the memory banks
constexpr int LENGTH_BITS = 5;

// The entries of a table: those of AC by run and size, then those of DC by size.
constexpr int DC_ENTRIES = 16 * AC_SIZES, ENTRIES = DC_ENTRIES + 16;
constexpr int END_OF_BLOCK = 0, SIXTEEN_ZEROS = 15 * AC_SIZES;

// An entry is a code with room for its value's bits after it, above the length of both in LENGTH_BITS bits.
struct CodeTable {
    uint32_t entries[ENTRIES];
};

struct CodeTables {
    CodeTable of[2]; // luma and chroma
};

struct SymbolCounts {
    unsigned long long of[2][ENTRIES]; // the type that atomicAdd takes
};

// From a table as a DHT segment holds it.
IP_SHARED void assign_codes(const uint8_t *definition, uint32_t *entries) {
    const uint8_t *counts = definition, *symbol = counts + 16;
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
        assign_codes(ip_jpeg_standard_huffman(chroma, false).data, tables.of[chroma].entries + DC_ENTRIES);
        assign_codes(ip_jpeg_standard_huffman(chroma, true).data, tables.of[chroma].entries);
    }
    return tables;
}

} // namespace jpeg_encode
