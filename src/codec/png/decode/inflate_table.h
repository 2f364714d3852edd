// Tables that decode a deflate block's Huffman codes. One look-up gives up to three literals, because filtered
// photographs are mostly short literals and each look-up has to wait for the one before it.
#pragma once

#include "codec/png/deflate.h"

enum {
    IP_INFLATE_SYMBOL_BITS = 12, // of the tables' indices
    IP_INFLATE_DISTANCE_BITS = 9,
};

// False for a code that zlib would refuse.
bool ip_inflate_build_table(ip_alphabet alphabet, const uint8_t *lengths, int count, ip_canonical_code *code,
                            uint32_t *table);

// The entry for `bits`, where a table of `index_bits` said IP_ENTRY_LONG.
uint32_t ip_inflate_long_entry(const ip_canonical_code *code, int index_bits, uint32_t bits);
