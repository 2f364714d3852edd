// The Huffman codes of one block.
#pragma once

#include "codec/jpeg/encode/state.h"

#include <string.h>

// Two of these fit between flushes.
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

IP_SPECIALISED void put_block(ip_jpeg_bit_writer *writer, const ip_jpeg_tables *tables, const uint8_t *classes,
                              block source) {
    const ip_jpeg_code *end_of_block = &tables->ac[0], *sixteen_zeros = &tables->ac[(size_t)15 * IP_JPEG_VALUE_CLASSES];
    put_value(writer, &tables->dc[classes[source.dc_difference]], source.dc_difference);
    size_t before = 0;
    for (uint64_t left = source.nonzero; left != 0;) {
        flush(writer);
#pragma GCC unroll 2
        for (int i = 0; i < 2 && left != 0; i++, left &= left - 1) {
            size_t k = (size_t)__builtin_ctzll(left), run = k - before - 1;
            int value = source.coefficients[source.places[k]];
            before = k;
            for (; __builtin_expect(run >= 16, 0); run -= 16) {
                put_value(writer, sixteen_zeros, 0);
                flush(writer);
            }
            put_value(writer, &tables->ac[run * IP_JPEG_VALUE_CLASSES + classes[value]], value);
        }
    }
    if (before < IP_JPEG_BLOCK_AREA - 1)
        put_value(writer, end_of_block, 0); // its 4 bits fit too
    flush(writer);
}
