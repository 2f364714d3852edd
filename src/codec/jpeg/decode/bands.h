// What one progressive scan has for the AC coefficients of one block.
#pragma once

#include "codec/jpeg/decode/entropy.h"
#include "codec/jpeg/decode/masks.h"

typedef struct band {
    const ip_jpeg_symbols *symbols;
    size_t first, last;
    int shift;
} band;

IP_SPECIALISED const ip_jpeg_symbol *look_up(bit_reader *reader, const ip_jpeg_symbols *symbols) {
    refill(reader);
    return &symbols->lookup[reader->bits >> (64 - IP_JPEG_SYMBOL_BITS)];
}

// For a lookup that may have found nothing. `found` is room for the result.
IP_SPECIALISED const ip_jpeg_symbol *make_sure(const ip_jpeg_symbol *symbol, const bit_reader *reader,
                                               const ip_jpeg_symbols *symbols, ip_jpeg_symbol *found) {
    if (__builtin_expect(symbol->length > 0, 1))
        return symbol;
    *found = ip_jpeg_search_symbol(symbols, reader->bits);
    return found;
}

IP_SPECIALISED uint32_t value_of(const bit_reader *reader, const ip_jpeg_symbol *symbol) {
    return (uint32_t)(reader->bits >> symbol->shift) + symbol->offset;
}

IP_SPECIALISED uint16_t take_value(bit_reader *reader, const ip_jpeg_symbol *symbol) {
    uint16_t value = (uint16_t)value_of(reader, symbol);
    drop_bits(reader, symbol->length);
    return value;
}

// Like the next, it sets `run` at an end of block, and is false when the block is irregular.
IP_SPECIALISED bool read_first_bits(bit_reader *reader, band codes, int16_t *values, uint32_t *run) {
    ip_jpeg_symbol found;
    for (size_t index = codes.first; index <= codes.last; index++) {
        const ip_jpeg_symbol *symbol = look_up(reader, codes.symbols);
        if (__builtin_expect(index + symbol->run > codes.last, 0)) {
            symbol = make_sure(symbol, reader, codes.symbols, &found);
            if (index + symbol->run > codes.last) {
                *run = take_value(reader, symbol) - 1U;
                return symbol->run == IP_JPEG_BLOCK_END && symbol->length > 0;
            }
        }
        index += symbol->run;
        values[index] = (int16_t)(value_of(reader, symbol) << codes.shift);
        drop_bits(reader, symbol->length);
    }
    return true;
}

// Shifts up to 63 bits into `taken`.
IP_SPECIALISED uint64_t take_bits(bit_reader *reader, uint64_t taken, uint64_t count) {
    if (__builtin_expect(count > 32, 0)) {
        refill(reader);
        taken = taken << 32 | reader->bits >> 32;
        drop_bits(reader, 32);
        count -= 32;
    }
    refill(reader);
    taken = taken << count | reader->bits >> 1 >> (63 - count);
    drop_bits(reader, count);
    return taken;
}

static inline uint64_t reversed(uint64_t bits) {
    bits = __builtin_bswap64(bits);
    bits = (bits & 0x0f0f0f0f0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f0f0f0f0f);
    bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
    return (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
}

// A symbol's run counts only zeros, and each other coefficient that it passes has a bit after it. New coefficients are
// written at once. `mask` brings the others, and takes back those whose bit is set.
IP_SPECIALISED bool read_next_bits(bit_reader *reader, band codes, uint64_t in_band, int16_t *values, uint64_t *mask,
                                   uint32_t *run) {
    enum { SHORT_WAY = 56 - IP_JPEG_SYMBOL_BITS }; // so many bits surely follow a symbol from the lookup
    ip_jpeg_symbol found;
    uint64_t others = *mask, zeros = (in_band & ~others) >> codes.first, taken = 0;
    size_t index = codes.first;
    if (*run > 0)
        --*run;
    else
        do {
            const ip_jpeg_symbol *symbol = look_up(reader, codes.symbols);
            // The next test would do, but this branch is hard to predict, and so it is settled sooner.
            if (symbol->run_bit == 0 && symbol->length > 0) {
                *run = take_value(reader, symbol) - 1U;
                break;
            }
            uint64_t passed = _tzcnt_u64(_pdep_u64(symbol->run_bit, zeros));
            uint32_t value = value_of(reader, symbol);
            if (__builtin_expect(passed <= SHORT_WAY, 1)) {
                uint64_t count = passed - symbol->run, length = passed + (uint64_t)symbol->net_length;
                taken = taken << count | _bzhi_u64(reader->bits >> (-length & 63), (unsigned)count);
                drop_bits(reader, length);
            } else {
                symbol = make_sure(symbol, reader, codes.symbols, &found);
                value = take_value(reader, symbol);
                if (symbol->run == IP_JPEG_BLOCK_END && symbol->length > 0) {
                    *run = value - 1;
                    break;
                }
                passed = _tzcnt_u64(_pdep_u64(symbol->run_bit, zeros));
                if (passed == 64)
                    return false;
                taken = take_bits(reader, taken, passed - symbol->run);
            }
            values[index + passed] = (int16_t)(value << codes.shift);
            index += passed + 1;
            zeros = zeros >> 1 >> passed;
        } while (index <= codes.last);
    taken = take_bits(reader, taken, (uint64_t)__builtin_popcountll(others >> 1 >> (index - 1)));
    *mask = _pdep_u64(reversed(taken << 1 << (63 - __builtin_popcountll(others))), others);
    return true;
}
