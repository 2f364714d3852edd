// What the inflaters of both devices know of zlib's format. They take only what zlib takes.
#pragma once

#include "codec/png/format.h"

enum {
    IP_INFLATE_WINDOW = 32768,
    IP_INFLATE_LONGEST_MATCH = 258,
    IP_INFLATE_LONGEST_CODE = 15,
    IP_INFLATE_SYMBOLS = 288, // of the fixed codes; a block's own have two fewer at most
    IP_INFLATE_DISTANCES = 32,
    IP_INFLATE_MOST_SYMBOLS = 286,
    IP_INFLATE_MOST_DISTANCES = 30,
    IP_INFLATE_LENGTH_SYMBOLS = 19, // of the code in which a block states its codes' lengths
    IP_INFLATE_LENGTH_BITS = 7,
    IP_INFLATE_REPEAT = 16, // the first length symbol that is no length; the two after it stand for zeros
};

enum { IP_BLOCK_STORED, IP_BLOCK_FIXED, IP_BLOCK_DYNAMIC };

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

// The code in canonical order.
typedef struct ip_canonical_code {
    uint16_t first_code[IP_INFLATE_LONGEST_CODE + 1], first_rank[IP_INFLATE_LONGEST_CODE + 2]; // by length
    uint32_t entries[IP_INFLATE_SYMBOLS];                                                      // by rank
} ip_canonical_code;

// The window that a stream's first two bytes declare, or 0 when they are no zlib header for PNG.
IP_SHARED uint32_t ip_inflate_window(uint32_t method, uint32_t flags) {
    bool has_dictionary = flags & 0x20;
    bool valid = (method & 15) == 8 && method >> 4 <= 7 && !has_dictionary && (method << 8 | flags) % 31 == 0;
    return valid ? 256U << (method >> 4) : 0;
}

// The distances follow the symbols.
IP_SHARED uint8_t ip_inflate_fixed_length(int symbol) {
    return symbol < 144 ? 8 : symbol < 256 ? 9 : symbol < 280 ? 7 : symbol < IP_INFLATE_SYMBOLS ? 8 : 5;
}

// The order in which a block states the lengths of its length symbols: 16, 17, 18, 0, then 8, 7, 9, 6, 10 and so on.
IP_SHARED int ip_inflate_length_symbol(int place) {
    return place < 3 ? 16 + place : place == 3 ? 0 : place % 2 ? 9 - place / 2 : 6 + place / 2;
}

// How many bits follow a length symbol, and how many lengths it stands for when they are zero.
IP_SHARED uint32_t ip_inflate_repeat_bits(uint32_t symbol) {
    return symbol < IP_INFLATE_REPEAT ? 0 : symbol < 18 ? symbol - 14 : 7;
}

IP_SHARED uint32_t ip_inflate_least_repeat(uint32_t symbol) {
    return symbol < IP_INFLATE_REPEAT ? 1 : symbol < 18 ? 3 : 11;
}

// `space` is what the `used` codes take of all patterns of the longest length. Only distances may leave some.
IP_SHARED bool ip_inflate_code_is_valid(ip_alphabet alphabet, int used, uint32_t space) {
    uint32_t all = 1U << IP_INFLATE_LONGEST_CODE;
    return space == all || (alphabet == IP_ALPHABET_DISTANCES && used <= 1 && space == (uint32_t)used * all / 2);
}

IP_SHARED uint32_t ip_inflate_value_entry(int base, int extra_bits, int length) {
    return (uint32_t)base << 16 | (uint32_t)(length << 8 | (length + extra_bits));
}

// Lengths and distances come in groups of 4 and 2 symbols that share a number of extra bits.
IP_SHARED uint32_t ip_inflate_ranged_entry(int index, int group_bits, int least, int length) {
    int extra_bits = ip_max((index >> group_bits) - 1, 0);
    return ip_inflate_value_entry(least + ((index - (extra_bits << group_bits)) << extra_bits), extra_bits, length);
}

IP_SHARED uint32_t ip_inflate_entry(ip_alphabet alphabet, int symbol, int length) {
    if (alphabet == IP_ALPHABET_LENGTHS)
        return ip_inflate_value_entry(symbol, 0, length);
    if (symbol >= (alphabet == IP_ALPHABET_DISTANCES ? IP_INFLATE_MOST_DISTANCES : IP_INFLATE_MOST_SYMBOLS))
        return IP_ENTRY_INVALID;
    if (alphabet == IP_ALPHABET_DISTANCES)
        return ip_inflate_ranged_entry(symbol, 1, 1, length);
    if (symbol < IP_PNG_END_OF_BLOCK)
        return (uint32_t)(symbol << 8 | IP_ENTRY_ONE_LITERAL | length);
    if (symbol == IP_PNG_END_OF_BLOCK)
        return (uint32_t)(IP_ENTRY_END | length);
    if (symbol == IP_INFLATE_MOST_SYMBOLS - 1)
        return ip_inflate_value_entry(IP_INFLATE_LONGEST_MATCH, 0, length);
    return ip_inflate_ranged_entry(symbol - IP_PNG_END_OF_BLOCK - 1, 2, 3, length);
}

// The entry for `bits` among the codes of `shortest` to `longest` bits, when they start with no shorter one.
IP_SHARED uint32_t ip_inflate_find_entry(const ip_canonical_code *code, int shortest, int longest, uint32_t bits) {
    uint32_t forwards = ip_png_reversed(bits & 0x7FFF, IP_INFLATE_LONGEST_CODE);
    for (int length = shortest; length <= longest; length++) {
        uint32_t place = (forwards >> (IP_INFLATE_LONGEST_CODE - length)) - code->first_code[length];
        if (place < (uint32_t)(code->first_rank[length + 1] - code->first_rank[length]))
            return code->entries[code->first_rank[length] + place];
    }
    return longest < IP_INFLATE_LONGEST_CODE ? IP_ENTRY_LONG : IP_ENTRY_INVALID;
}
