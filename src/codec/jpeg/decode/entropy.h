// The Huffman codes of one block to its coefficients.
#pragma once

#include "codec/jpeg/decode/codes.h"

#include <string.h>

typedef struct bit_reader {
    const uint8_t *next;
    uint64_t bits;  // the first in the highest place
    uint64_t count; // of those that come from before `next`
} bit_reader;

// To a count of at least 56, with all 64 bits right. Enough of them are always left for one lookup, which therefore
// comes before the refill and does not wait for it.
IP_SPECIALISED void refill(bit_reader *reader) {
    uint64_t fresh;
    memcpy(&fresh, reader->next, sizeof fresh);
    reader->bits |= __builtin_bswap64(fresh) >> reader->count;
    reader->next += (reader->count ^ 63) / 8;
    reader->count |= 56;
}

IP_SPECIALISED void drop_bits(bit_reader *reader, uint64_t count) {
    reader->bits <<= count;
    reader->count -= count;
}

IP_SPECIALISED bit_reader bits_at(const uint8_t *bytes, size_t position) {
    bit_reader reader = {bytes + position / 8, 0, 0};
    refill(&reader);
    drop_bits(&reader, position % 8);
    return reader;
}

IP_SPECIALISED size_t position_of(const bit_reader *reader, const uint8_t *bytes) {
    return 8 * (size_t)(reader->next - bytes) - reader->count;
}

// Reads any symbol with its value. Returns the symbol, or -1 where there is no code.
IP_SPECIALISED int read_slowly(bit_reader *reader, const ip_jpeg_code_list *list, int *value) {
    refill(reader);
    int length = ip_jpeg_code_length_at(list, reader->bits);
    if (length > IP_JPEG_LONGEST_CODE)
        return -1;
    int symbol = list->symbols[list->symbol_offsets[length] + (int)(reader->bits >> (64 - length))];
    int size = symbol % 16;
    drop_bits(reader, (uint64_t)length);
    *value = (int)(reader->bits >> 1 >> (63 - size)) - (reader->bits >> 63 ? 0 : (1 << size) - 1);
    drop_bits(reader, (uint64_t)size);
    return symbol;
}

IP_SPECIALISED uint16_t take_last_value(bit_reader *reader, uint64_t length, uint16_t offset) {
    uint16_t value = (uint16_t)((reader->bits >> (-length & 63)) + offset);
    drop_bits(reader, length);
    return value;
}

// Where a block's coefficients go. Every index past its end has the DC coefficient's place, which is written last.
typedef struct block_target {
    bool keeps;
    uint16_t *coefficients;
    const uint8_t *places; // by zigzag index, up to 255
} block_target;

IP_SPECIALISED void put(block_target target, size_t index, int value) {
    if (target.keeps)
        target.coefficients[target.places[index]] = (uint16_t)value;
}

// Looks symbols up until the block's last index is reached or passed, and returns the last lookup's bits.
IP_SPECIALISED size_t look_up_symbols(bit_reader *reader, const ip_jpeg_codes *codes, block_target target,
                                      size_t *index) {
    _Static_assert(3 * IP_JPEG_LONGEST_LOOKUP + IP_JPEG_AC_LOOKUP_BITS <= 64, "a refill must outlast three lookups");
    for (;;) {
#pragma GCC unroll 3
        for (int i = 0; i < 3; i++) {
            size_t window = reader->bits >> (64 - IP_JPEG_AC_LOOKUP_BITS);
            if (i == 0)
                refill(reader);
            const ip_jpeg_values *values = &codes->ac_values[window];
            uint16_t value = take_last_value(reader, codes->ac_lengths[window], values->offset);
            size_t first = *index + values->first_advance;
            *index += codes->ac_advances[window];
            put(target, first, values->first_value);
            put(target, *index, value);
            if (__builtin_expect(*index >= IP_JPEG_BLOCK_AREA - 1, 0))
                return window;
        }
    }
}

IP_SPECIALISED bool read_ac(bit_reader *reader, const uint8_t *bytes, const ip_jpeg_codes *codes, block_target target) {
    enum { LAST = IP_JPEG_BLOCK_AREA - 1 };
    size_t index = 0;
    do {
        size_t window = look_up_symbols(reader, codes, target, &index);
        if (__builtin_expect(index - IP_JPEG_BLOCK_END < LAST, 1) || index == LAST)
            return true;
        index -= codes->ac_advances[window];
        if (codes->ac_lengths[window] > 0) {
            // When the first symbol filled the block, what seemed a second one belongs to the next.
            *reader = bits_at(bytes, position_of(reader, bytes) - codes->second_lengths[window]);
            return index + codes->ac_values[window].first_advance == LAST;
        }
        int value = 0, symbol = read_slowly(reader, &codes->ac_list, &value);
        if (symbol < 0)
            return false;
        index += (size_t)ip_jpeg_advance_of(symbol);
        put(target, index, value);
    } while (index < LAST);
    return index == LAST || index >= IP_JPEG_BLOCK_END;
}

// False when the block is irregular. `bytes` is where the reader's positions count from.
IP_SPECIALISED bool read_block(bit_reader *reader, const uint8_t *bytes, const ip_jpeg_codes *codes, uint16_t *dc,
                               block_target target) {
    size_t window = reader->bits >> (64 - IP_JPEG_DC_LOOKUP_BITS), length = codes->dc_lengths[window];
    refill(reader);
    int difference = take_last_value(reader, length, codes->dc_offsets[window]);
    if (__builtin_expect(length == 0, 0) && read_slowly(reader, &codes->dc_list, &difference) < 0)
        return false;
    *dc = (uint16_t)(*dc + difference);
    bool regular = read_ac(reader, bytes, codes, target);
    if (target.keeps)
        target.coefficients[0] = *dc;
    return regular;
}
