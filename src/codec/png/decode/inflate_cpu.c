// The inflater's inner loop.
#include "codec/png/decode/inflate.h"

#ifdef __SSSE3__
#include <tmmintrin.h>
#endif

// After a refill, four look-ups leave the bits for a fifth, which therefore need not wait for the next refill.
enum { LOOKUPS = 4, BLOCK = 16 };

// The first BLOCK bytes of a match that overlaps itself.
IP_SPECIALISED void make_pattern(uint8_t *pattern, const uint8_t *source, size_t distance) {
#define CYCLE(n)                                                                                                       \
    {                                                                                                                  \
        0, 1 % (n), 2 % (n), 3 % (n), 4 % (n), 5 % (n), 6 % (n), 7 % (n), 8 % (n), 9 % (n), 10 % (n), 11 % (n),        \
            12 % (n), 13 % (n), 14 % (n), 15 % (n)                                                                     \
    }
    static const uint8_t cycles[BLOCK - 1][BLOCK] = {CYCLE(1),  CYCLE(2),  CYCLE(3),  CYCLE(4),  CYCLE(5),
                                                     CYCLE(6),  CYCLE(7),  CYCLE(8),  CYCLE(9),  CYCLE(10),
                                                     CYCLE(11), CYCLE(12), CYCLE(13), CYCLE(14), CYCLE(15)};
    const uint8_t *cycle = cycles[distance - 1];
#ifdef __SSSE3__
    __m128i bytes = _mm_loadu_si128((const __m128i *)source);
    _mm_storeu_si128((__m128i *)pattern, _mm_shuffle_epi8(bytes, _mm_loadu_si128((const __m128i *)cycle)));
#else
    for (int i = 0; i < BLOCK; i++)
        pattern[i] = source[cycle[i]];
#endif
}

// Writes whole blocks, and two at least, so that a short match takes no branch on its length.
IP_SPECIALISED void copy_match(uint8_t *out, size_t distance, size_t length) {
    static const uint8_t whole_cycles[BLOCK] = {0, 16, 16, 15, 16, 15, 12, 14, 16, 9, 10, 11, 12, 13, 14, 15};
    const uint8_t *source = out - distance, *end = out + length;
    if (distance >= BLOCK) {
        do {
            for (int i = 0; i < 2; i++, out += BLOCK, source += BLOCK)
                memcpy(out, source, BLOCK);
        } while (out < end);
        return;
    }
    uint8_t pattern[BLOCK];
    make_pattern(pattern, source, distance);
    size_t step = whole_cycles[distance];
    do {
        for (int i = 0; i < 2; i++, out += step)
            memcpy(out, pattern, BLOCK);
    } while (out < end);
}

IP_SPECIALISED uint8_t *take_literals(ip_bit_reader *reader, uint32_t entry, uint8_t *out) {
    uint32_t literals = htole32(entry >> 8);
    memcpy(out, &literals, sizeof literals);
    ip_consume_bits(reader, entry);
    return out + (uint8_t)entry / IP_ENTRY_ONE_LITERAL;
}

// A length or a distance: the base, and the extra bits that follow the code.
IP_SPECIALISED size_t take_value(ip_bit_reader *reader, uint32_t entry) {
    uint64_t consumed = reader->bits & ((1ULL << (uint8_t)entry) - 1);
    ip_consume_bits(reader, entry);
    return (entry >> 16) + (consumed >> (entry >> 8 & 63));
}

// More than any window for an invalid code.
IP_SPECIALISED size_t take_distance(const ip_inflater *self, ip_bit_reader *reader) {
    uint32_t entry = self->distance_table[reader->bits % (1 << IP_INFLATE_DISTANCE_BITS)];
    if (__builtin_expect(entry & IP_ENTRY_UNUSUAL, 0)) {
        if (entry & IP_ENTRY_LONG)
            entry = ip_inflate_long_entry(&self->distance_code, IP_INFLATE_DISTANCE_BITS, (uint32_t)reader->bits);
        if (entry & IP_ENTRY_INVALID)
            return SIZE_MAX;
    }
    return take_value(reader, entry);
}

IP_SPECIALISED uint32_t next_entry(const ip_inflater *self, const ip_bit_reader *reader) {
    return self->symbol_table[reader->bits % (1 << IP_INFLATE_SYMBOL_BITS)];
}

uint8_t *IP_VARIANT(ip_inflate_block)(ip_inflater *self, const uint8_t *history, uint8_t *out, const uint8_t *goal) {
    ip_bit_reader reader = self->reader;
    ip_refill_bits(&reader);
    uint32_t entry = next_entry(self, &reader);
    do {
        ip_refill_bits(&reader);
        int lookup = 0;
#pragma GCC unroll 4
        for (; lookup < LOOKUPS; lookup++) {
            if (!(entry & IP_ENTRY_LITERALS))
                break;
            out = take_literals(&reader, entry, out);
            entry = next_entry(self, &reader);
        }
        if (lookup == LOOKUPS)
            continue;

        // A match takes up to 20 + 28 bits, which leaves enough for the next look-up.
        ip_refill_bits(&reader);
        if (__builtin_expect(entry & IP_ENTRY_UNUSUAL, 0)) {
            if (entry & IP_ENTRY_LONG)
                entry = ip_inflate_long_entry(&self->symbol_code, IP_INFLATE_SYMBOL_BITS, (uint32_t)reader.bits);
            if (entry & IP_ENTRY_LITERALS) {
                out = take_literals(&reader, entry, out);
                entry = next_entry(self, &reader);
                continue;
            }
            if (entry & IP_ENTRY_UNUSUAL) {
                ip_consume_bits(&reader, entry);
                self->state = entry & IP_ENTRY_END ? IP_INFLATE_BETWEEN_BLOCKS : IP_INFLATE_FAILED;
                break;
            }
        }
        size_t length = take_value(&reader, entry), distance = take_distance(self, &reader);
        entry = next_entry(self, &reader);
        if (__builtin_expect(distance > self->window || distance > (size_t)(out - history), 0)) {
            self->state = IP_INFLATE_FAILED;
            break;
        }
        copy_match(out, distance, length);
        out += length;
    } while (out < goal && reader.next < self->input_limit);
    self->reader = reader;
    return out;
}
