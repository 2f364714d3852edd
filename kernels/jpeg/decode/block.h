// Decoding and dequantising the coefficients of one block.
#pragma once

#include "jpeg/decode/bits.h"

// libjpeg-turbo's vector IDCT adds pairs of its first pass's results in 16 bits. That pass multiplies a block's
// Euclidean norm by 4 sqrt(8), and a sum of two is at most sqrt(2) times the norm, so nothing wraps below a norm of
// 32768 / 16, less a margin for rounding. A block of pixels has a norm of at most 1024, which quantising at most
// doubles.
enum { IP_LARGEST_BLOCK_NORM = 2044 };

typedef struct ip_block_decoder {
    const uint32_t *words;
    const uint16_t *head; // the table's, or a copy in faster memory
    const ip_code_table *table;
    const uint16_t *quantisers; // in zigzag order
} ip_block_decoder;

IP_SHARED uint16_t ip_read_quantiser(const uint8_t *table, int index) {
    return (uint16_t)(table[0] >> 4 ? table[1 + 2 * index] << 8 | table[2 + 2 * index] : table[1 + index]);
}

// Writes into zeroed `coefficients`, in zigzag order and `stride` apart. `position` is that of the first AC symbol.
// False when the block is irregular.
IP_SHARED bool ip_decode_block(const ip_block_decoder *decoder, uint32_t position, int16_t dc, int16_t *coefficients,
                               uint32_t stride) {
    ip_bit_reader reader = ip_bits_at(decoder->words, position);
    int32_t value = dc * decoder->quantisers[0];
    int64_t energy = (int64_t)value * value;
    coefficients[0] = (int16_t)value;
    uint32_t index = 0, advance;
    do {
        uint32_t window = ip_bits_window(&reader), step = decoder->head[ip_lookup_index(window)];
        if (!step)
            step = ip_long_code_step(decoder->table, window);
        advance = ip_step_advance(step);
        index += advance;
        if (index >= IP_JPEG_BLOCK_AREA)
            break;
        value = ip_step_value(step, window) * decoder->quantisers[index];
        energy += (int64_t)value * value;
        coefficients[(size_t)index * stride] = (int16_t)value;
        ip_bits_skip(&reader, ip_step_length(step));
    } while (index < IP_JPEG_BLOCK_AREA - 1);
    bool ends_well = index == IP_JPEG_BLOCK_AREA - 1 || advance == IP_END_OF_BLOCK;
    return ends_well && energy <= (int64_t)IP_LARGEST_BLOCK_NORM * IP_LARGEST_BLOCK_NORM;
}
