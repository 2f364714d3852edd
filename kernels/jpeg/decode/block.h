// Decoding and dequantising the coefficients of one block.
#pragma once

#include "jpeg/decode/bits.h"

// libjpeg-turbo's vector IDCT adds pairs of its first pass's results in 16 bits. That pass multiplies a block's
// Euclidean norm by 4 sqrt(8), and a sum of two is at most sqrt(2) times the norm, so nothing wraps below a norm of
// 32768 / 16, less a margin for rounding. A block of pixels has a norm of at most 1024, which quantising at most
// doubles.
enum { IP_LARGEST_BLOCK_NORM = 2044 };

// A symbol that leaves the block goes to a spare coefficient, which has a spare quantiser. That saves a branch.
enum { IP_COEFFICIENT_ROOM = IP_JPEG_BLOCK_AREA + 1 };

typedef struct ip_block_decoder {
    const uint32_t *words;
    const uint32_t *steps; // of the AC code
    const ip_canonical_code *code;
    const uint16_t *quantisers; // in zigzag order
    int16_t *coefficients;      // likewise, zeroed, and `stride` apart
    uint32_t stride;
} ip_block_decoder;

IP_SHARED uint16_t ip_read_quantiser(const uint8_t *table, size_t index) {
    return (uint16_t)(table[0] >> 4 ? table[1 + 2 * index] << 8 | table[2 + 2 * index] : table[1 + index]);
}

typedef struct ip_block_progress {
    ip_bit_reader reader;
    uint32_t index; // of the last coefficient written
    int64_t energy;
} ip_block_progress;

IP_SHARED void ip_take_symbol(const ip_block_decoder *decoder, ip_block_progress *progress, uint32_t step) {
    int32_t value = ip_step_value(step, ip_bits_window(&progress->reader));
    ip_bits_skip(&progress->reader, step);
    progress->index += ip_step_advance(step);
    size_t index = (size_t)ip_min((int)progress->index, IP_JPEG_BLOCK_AREA);
    value *= decoder->quantisers[index];
    progress->energy += (int64_t)value * value;
    decoder->coefficients[index * decoder->stride] = (int16_t)value;
}

// `position` is that of the first AC symbol. False when the block is irregular.
IP_SHARED bool ip_decode_block(const ip_block_decoder *decoder, uint32_t position, int16_t dc) {
    int32_t value = dc * decoder->quantisers[0];
    ip_block_progress progress = {ip_bits_at(decoder->words, position), 0, (int64_t)value * value};
    decoder->coefficients[0] = (int16_t)value;
    uint32_t step;
    do {
        do {
            step = decoder->steps[ip_lookup_index(ip_bits_window(&progress.reader))];
            ip_take_symbol(decoder, &progress, step);
        } while (progress.index < IP_JPEG_BLOCK_AREA - 1);
        if (ip_is_unlisted(step)) {
            progress.index -= IP_UNLISTED_CODE;
            step = ip_search_code(decoder->code, ip_bits_window(&progress.reader));
            ip_take_symbol(decoder, &progress, step);
        }
    } while (progress.index < IP_JPEG_BLOCK_AREA - 1);
    bool ends_well = progress.index == IP_JPEG_BLOCK_AREA - 1 || ip_step_advance(step) == IP_END_OF_BLOCK;
    return ends_well && progress.energy <= (int64_t)IP_LARGEST_BLOCK_NORM * IP_LARGEST_BLOCK_NORM;
}
