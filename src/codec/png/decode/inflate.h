// Inflating a PNG's image data a piece at a time, so that it is unfiltered while it is in the cache. It takes only
// streams that zlib takes, and has no messages: libpng gets whatever fails here.
#pragma once

#include "codec/png/decode/inflate_table.h"
#include "core/isa.h"

#include <endian.h>
#include <string.h>

enum {
    IP_INFLATE_OVERRUN = 512, // how far past its goal the inflater may write: a few literals, a match and a vector
    IP_INFLATE_INPUT = 16384,
    IP_INFLATE_LOOKAHEAD = 1024, // more than the longest block header
};

typedef struct ip_bit_reader {
    const uint8_t *next;
    uint64_t bits;
    uint32_t count; // only its low six bits mean anything, so that a whole entry can be subtracted
} ip_bit_reader;

// Afterwards all 64 bits are valid, and at least 56 may be consumed.
IP_SPECIALISED void ip_refill_bits(ip_bit_reader *reader) {
    uint64_t word;
    memcpy(&word, reader->next, sizeof word);
    reader->bits |= le64toh(word) << (reader->count & IP_ENTRY_CONSUMED);
    reader->next += ~reader->count >> 3 & 7;
    reader->count |= 56;
}

IP_SPECIALISED void ip_consume_bits(ip_bit_reader *reader, uint32_t entry) {
    reader->bits >>= entry & IP_ENTRY_CONSUMED;
    reader->count -= entry;
}

typedef enum ip_inflate_state {
    IP_INFLATE_BETWEEN_BLOCKS,
    IP_INFLATE_STORED,
    IP_INFLATE_CODED,
    IP_INFLATE_FINISHED,
    IP_INFLATE_FAILED,
} ip_inflate_state;

typedef struct ip_inflater {
    uint32_t symbol_table[1 << IP_INFLATE_SYMBOL_BITS], distance_table[1 << IP_INFLATE_DISTANCE_BITS];
    ip_canonical_code symbol_code, distance_code;
    ip_inflate_state state;
    bool last_block, fixed_tables;
    size_t stored_left, window;
    uint32_t stated_adler; // once finished
    ip_isa isa;

    ip_bit_reader reader;
    const uint8_t *input_end;
    const uint8_t *input_limit; // IP_INFLATE_LOOKAHEAD bytes may be read from anywhere before it
    ip_bytes chunks;            // the IDAT chunks not yet opened
    ip_bytes unread;            // of the open one
    uint32_t chunk_crc;
    uint8_t input[IP_INFLATE_INPUT + 2 * IP_INFLATE_LOOKAHEAD];
} ip_inflater;

// `chunks` is a row of whole IDAT chunks. Their CRCs are checked as they are read.
void ip_inflate_start(ip_inflater *self, ip_bytes chunks, ip_isa isa);

// Writes from `out` on, until it has reached `goal`, finished or failed, and returns the new end. The output so far, or
// at least its last IP_INFLATE_WINDOW bytes, stands between `history` and `out`.
uint8_t *ip_inflate(ip_inflater *self, const uint8_t *history, uint8_t *out, const uint8_t *goal);

// The same within one coded block. It also stops at the input's limit.
typedef uint8_t *ip_block_inflater(ip_inflater *self, const uint8_t *history, uint8_t *out, const uint8_t *goal);
IP_DECLARE_VARIANTS(ip_block_inflater, ip_inflate_block);
