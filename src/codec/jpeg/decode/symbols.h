// A Huffman table of a progressive scan, in the form that decodes one symbol a lookup.
#pragma once

#include "codec/jpeg/decode/codes.h"
#include "codec/jpeg/script.h"

enum { IP_JPEG_SYMBOL_BITS = 10 };

// A lookup needs only the code and the first bit after it. The value is then all the bits taken plus `offset`, in 16
// bits. That of an end of block is the number of blocks that it ends.
typedef struct ip_jpeg_symbol {
    uint8_t length;    // of all the bits taken; 0 when the symbol is too long for a lookup, or invalid
    uint8_t run;       // of zeros before it, or IP_JPEG_BLOCK_END
    uint8_t shift;     // 64 less the length
    int8_t net_length; // the length less the run
    uint16_t offset;
    uint16_t run_bit; // 1 << run, or 0 at the end of a block
} ip_jpeg_symbol;

typedef struct ip_jpeg_symbols {
    ip_jpeg_symbol lookup[1 << IP_JPEG_SYMBOL_BITS];
    ip_jpeg_code_list list;
    ip_jpeg_scan_kind kind;
    int largest_size;
} ip_jpeg_symbols;

// From a table as a DHT segment holds it, which ip_jpeg_parse_script found sound.
void ip_jpeg_build_symbols(const uint8_t *counts, const ip_jpeg_scan_header *scan, ip_jpeg_symbols *symbols);

// The symbol at the top of these bits, however long it is.
ip_jpeg_symbol ip_jpeg_search_symbol(const ip_jpeg_symbols *symbols, uint64_t bits);
