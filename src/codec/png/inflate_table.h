// Tables that decode a deflate block's Huffman codes. One look-up gives up to three literals, because filtered
// photographs are mostly short literals and each look-up has to wait for the one before it.
#pragma once

#include "core/portable.h"

enum {
    IP_INFLATE_SYMBOLS = 288,
    IP_INFLATE_DISTANCES = 32,
    IP_INFLATE_LONGEST_CODE = 15,
    IP_INFLATE_SYMBOL_BITS = 12, // of the tables' indices
    IP_INFLATE_DISTANCE_BITS = 9,
    IP_INFLATE_LENGTH_BITS = 7,
};

// An entry's bits 0 to 5 tell how many bits it consumes, and bits 6 and 7 how many literals stand in its upper bytes.
// An entry without literals has its code's length in bits 8 to 11, these flags, and its base value from bit 16 up.
enum {
    IP_ENTRY_CONSUMED = 0x3F,
    IP_ENTRY_ONE_LITERAL = 0x40,
    IP_ENTRY_LITERALS = 0xC0,
    IP_ENTRY_END = 0x1000,
    IP_ENTRY_LONG = 0x2000, // the code does not fit the index
    IP_ENTRY_INVALID = 0x4000,
    IP_ENTRY_UNUSUAL = IP_ENTRY_END | IP_ENTRY_LONG | IP_ENTRY_INVALID,
};

typedef enum ip_alphabet { IP_ALPHABET_SYMBOLS, IP_ALPHABET_DISTANCES, IP_ALPHABET_LENGTHS } ip_alphabet;

// The code in canonical order, for the rare long codes.
typedef struct ip_canonical_code {
    uint16_t first_code[IP_INFLATE_LONGEST_CODE + 1], first_rank[IP_INFLATE_LONGEST_CODE + 2]; // by length
    uint32_t entries[IP_INFLATE_SYMBOLS];                                                      // by rank
} ip_canonical_code;

// False for a code that zlib would refuse.
bool ip_inflate_build_table(ip_alphabet alphabet, const uint8_t *lengths, int count, ip_canonical_code *code,
                            uint32_t *table);

// The entry for `bits`, where a table of `index_bits` said IP_ENTRY_LONG.
uint32_t ip_inflate_long_entry(const ip_canonical_code *code, int index_bits, uint32_t bits);
