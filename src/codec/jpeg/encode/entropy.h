// The Huffman codes of one block, or its tokens.
#pragma once

#include "codec/jpeg/encode/state.h"

#include <string.h>

// Two of these fit between flushes, with at most 27 bits each.
IP_SPECIALISED void put_value(ip_jpeg_bit_writer *writer, const ip_jpeg_code *code, int value) {
    writer->bits = writer->bits << code->length | (uint32_t)(code->base + value);
    writer->count += code->length;
}

// It also writes the unfinished byte, filled up with zeros.
IP_SPECIALISED void flush(ip_jpeg_bit_writer *writer) {
    uint64_t bytes = __builtin_bswap64(writer->bits << (-writer->count & 63));
    memcpy(writer->next, &bytes, sizeof bytes);
    writer->next += writer->count / 8;
    writer->count %= 8;
}

typedef struct block {
    const int16_t *coefficients;
    const uint8_t *places; // by zigzag index
    uint64_t nonzero;      // of the AC coefficients
    int dc_difference;
} block;

// Takes the first coefficient off `nonzero`. `next` is the index after the one before it.
IP_SPECIALISED void put_coefficient(ip_jpeg_bit_writer *writer, const ip_jpeg_code *codes, const uint8_t *classes,
                                    block *source, size_t *next) {
    size_t k = (size_t)__builtin_ctzll(source->nonzero), run = k - *next;
    ptrdiff_t value = source->coefficients[source->places[k]];
    source->nonzero &= source->nonzero - 1;
    *next = k + 1;
    for (; __builtin_expect(run >= 16, 0); run -= 16) {
        put_value(writer, &codes[(size_t)15 * IP_JPEG_VALUE_CLASSES], 0);
        flush(writer);
    }
    put_value(writer, &codes[run * IP_JPEG_VALUE_CLASSES + classes[value]], (int)value);
}

// Not inlined, so that the loop has the registers to itself.
__attribute__((noinline)) static void put_block(ip_jpeg_bit_writer *state, const ip_jpeg_code *codes,
                                                const uint8_t *classes, const block *given) {
    ip_jpeg_bit_writer writer = *state;
    block source = *given;
    put_value(&writer, &codes[IP_JPEG_DC_CODES + classes[source.dc_difference]], source.dc_difference);
    size_t next = 1;
    while (source.nonzero != 0) {
        put_coefficient(&writer, codes, classes, &source, &next);
        if (source.nonzero == 0)
            break;
        flush(&writer);
        put_coefficient(&writer, codes, classes, &source, &next);
    }
    if (next < IP_JPEG_BLOCK_AREA)
        put_value(&writer, &codes[0], 0); // the end of the block, whose 4 bits fit too
    flush(&writer);
    *state = writer;
}

// At most one for each coefficient. `table` is the index of its first code.
static inline ip_jpeg_token *put_tokens(ip_jpeg_token *tokens, size_t table, const uint8_t *classes,
                                        const block *source) {
    int difference = source->dc_difference;
    *tokens++ = (ip_jpeg_token){(uint16_t)(table + IP_JPEG_DC_CODES + classes[difference]), (int16_t)difference};
    size_t next = 1;
    for (uint64_t left = source->nonzero; left != 0; left &= left - 1) {
        size_t k = (size_t)__builtin_ctzll(left), run = k - next;
        int16_t value = source->coefficients[source->places[k]];
        next = k + 1;
        for (; __builtin_expect(run >= 16, 0); run -= 16)
            *tokens++ = (ip_jpeg_token){(uint16_t)(table + (size_t)15 * IP_JPEG_VALUE_CLASSES), 0};
        *tokens++ = (ip_jpeg_token){(uint16_t)(table + run * IP_JPEG_VALUE_CLASSES + classes[value]), value};
    }
    if (next < IP_JPEG_BLOCK_AREA)
        *tokens++ = (ip_jpeg_token){(uint16_t)table, 0};
    return tokens;
}
