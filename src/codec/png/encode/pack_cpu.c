// The second half of encoding a strip: its bits. Vectors join the codes of eight literals into one piece, so that the
// serial step, appending, runs once for eight bytes.
#include "codec/png/encode/encoder.h"
#include "codec/png/vector.h"

#include <endian.h>

enum { LONGEST_PIECE = 56, QUADS = IP_PNG_SPAN / 4, OCTETS = IP_PNG_SPAN / 8 };

typedef struct bit_writer {
    uint8_t *next;
    uint64_t pending, length; // fewer than eight bits between calls
} bit_writer;

// A span's codes, in QUADS or OCTETS pieces.
typedef struct pieces {
    _Alignas(64) uint64_t bits[QUADS];
    uint64_t lengths[QUADS];
} pieces;

// Where a span's codes come from: a look-up of its bytes, in a small table if they are near zero, or a list of entries.
typedef struct source {
    const uint8_t *literals;
    bool near;
    bool listed;
    const uint16_t *entries;
} source;

IP_SPECIALISED void append(bit_writer *writer, uint64_t bits, uint64_t length) {
    writer->pending |= bits << writer->length;
    writer->length += length;
    uint64_t bytes = htole64(writer->pending);
    memcpy(writer->next, &bytes, sizeof bytes);
    writer->next += writer->length / 8;
    writer->pending >>= writer->length & LONGEST_PIECE;
    writer->length %= 8;
}

IP_SPECIALISED void append_bits(bit_writer *writer, ip_png_bits bits) {
    append(writer, bits.bits, bits.length);
}

#if VECTOR_BYTES >= 32

typedef uint16_t entry_vector __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t pair_vector __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t piece_vector __attribute__((vector_size(VECTOR_BYTES)));
enum { ENTRIES = VECTOR_BYTES / 2, LANES = VECTOR_BYTES / 8 };

typedef struct joined {
    piece_vector bits, lengths;
} joined;

#if VECTOR_BYTES == 64

// The residuals of most strips are small enough for a table of two registers.
enum { NEAR_REACH = 32 };

typedef struct lookup {
    __m512i parts[8];
} lookup;

static inline lookup lookup_for(const ip_png_code *code) {
    lookup table;
    memcpy(&table, code->symbols, sizeof table);
    return table;
}

IP_SPECIALISED entry_vector look_up(const lookup *table, const uint8_t *literals, bool near) {
    __m256i bytes = _mm256_load_si256((const __m256i *)literals);
    __m512i index = _mm512_cvtepu8_epi16(bytes);
    const __m512i *part = table->parts;
    if (near)
        return (entry_vector)_mm512_permutex2var_epi16(part[0], index, part[7]);
    __mmask32 odd_quarter = _mm256_test_epi8_mask(bytes, _mm256_set1_epi8(64));
    __m512i halves[2];
    for (size_t half = 0; half < 2; half++, part += 4)
        halves[half] = _mm512_mask_blend_epi16(odd_quarter, _mm512_permutex2var_epi16(part[0], index, part[1]),
                                               _mm512_permutex2var_epi16(part[2], index, part[3]));
    return (entry_vector)_mm512_mask_blend_epi16(_mm256_movepi8_mask(bytes), halves[0], halves[1]);
}

IP_SPECIALISED piece_vector every_other(piece_vector a, piece_vector b, uint64_t first) {
    piece_vector index = (piece_vector){0, 2, 4, 6, 8, 10, 12, 14} + first;
    return (piece_vector)_mm512_permutex2var_epi64((__m512i)a, (__m512i)index, (__m512i)b);
}

IP_SPECIALISED piece_vector in_order(piece_vector lanes) {
    return lanes;
}

#else

// Byte shuffles reach only -16 to 15, so every vector is tested and no strip is trusted to be near.
enum { NEAR_REACH = 0 };

typedef struct lookup {
    __m256i positive, negative; // the entries' low bytes in the lower half, their high bytes in the upper
    const uint16_t *symbols;
} lookup;

static inline lookup lookup_for(const ip_png_code *code) {
    byte_vector positive, negative;
    for (int i = 0; i < 32; i++) {
        positive[i] = (uint8_t)(code->symbols[i % 16] >> i / 16 * 8);
        negative[i] = (uint8_t)(code->symbols[240 + i % 16] >> i / 16 * 8);
    }
    return (lookup){(__m256i)positive, (__m256i)negative, code->symbols};
}

IP_SPECIALISED entry_vector look_up(const lookup *table, const uint8_t *literals, bool near) {
    (void)near;
    __m256i index = _mm256_broadcastsi128_si256(_mm_load_si128((const __m128i *)literals));
    if (__builtin_expect(!_mm256_testz_si256((__m256i)((byte_vector)index + 16), _mm256_set1_epi8(-32)), 0)) {
        entry_vector entries;
        for (int i = 0; i < ENTRIES; i++)
            entries[i] = table->symbols[literals[i]];
        return entries;
    }
    // A shuffle gives zero for a negative index.
    __m256i bytes = _mm256_shuffle_epi8(table->positive, index) |
                    _mm256_shuffle_epi8(table->negative, (__m256i)((byte_vector)index ^ 128));
    __m256i interleave =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15));
    return (entry_vector)_mm256_shuffle_epi8(_mm256_permute4x64_epi64(bytes, 0xD8), interleave);
}

// With the middle two lanes swapped, until in_order.
IP_SPECIALISED piece_vector every_other(piece_vector a, piece_vector b, uint64_t first) {
    return (piece_vector)(first ? _mm256_unpackhi_epi64((__m256i)a, (__m256i)b)
                                : _mm256_unpacklo_epi64((__m256i)a, (__m256i)b));
}

IP_SPECIALISED piece_vector in_order(piece_vector lanes) {
    return (piece_vector)_mm256_permute4x64_epi64((__m256i)lanes, 0xD8);
}

#endif

IP_SPECIALISED joined join_four(entry_vector entries) {
    pair_vector lengths = (pair_vector)(entries >> IP_PNG_LONGEST_CODE), codes = (pair_vector)entries;
    pair_vector pairs = (codes & IP_PNG_CODE_MASK) | (codes >> 16 & IP_PNG_CODE_MASK) << (lengths & 0xFFFF);
    piece_vector first_length =
        (piece_vector)INTRINSIC(madd_epi16)((native_vector)lengths, (native_vector)((piece_vector){0} + 0x10001));
    piece_vector bits = ((piece_vector)pairs & 0xFFFFFFFF) | (piece_vector)pairs >> 32 << first_length;
    return (joined){bits, (piece_vector)INTRINSIC(sad_epu8)((native_vector)lengths, (native_vector){0})};
}

IP_SPECIALISED void put_pieces(pieces *span, int first, piece_vector bits, piece_vector lengths) {
    store_bytes(span->bits + first, (byte_vector)bits);
    store_bytes(span->lengths + first, (byte_vector)lengths);
}

IP_SPECIALISED entry_vector entries_at(const lookup *table, source from, int first) {
    return from.listed ? (entry_vector)load_bytes(from.entries + first)
                       : look_up(table, from.literals + first, from.near);
}

IP_SPECIALISED void list_entries(const lookup *table, source from, uint16_t *entries) {
    for (int first = 0; first < IP_PNG_SPAN; first += ENTRIES)
        store_bytes(entries + first, (byte_vector)entries_at(table, from, first));
}

IP_SPECIALISED void code_quads(const lookup *table, source from, pieces *span) {
    for (int first = 0; first < QUADS; first += LANES) {
        joined quads = join_four(entries_at(table, from, 4 * first));
        put_pieces(span, first, quads.bits, quads.lengths);
    }
}

// False when a piece is too long to append.
IP_SPECIALISED bool code_octets(const lookup *table, source from, pieces *span) {
    byte_vector longest = {0};
    for (int first = 0; first < OCTETS; first += LANES) {
        joined a = join_four(entries_at(table, from, 8 * first)),
               b = join_four(entries_at(table, from, 8 * first + ENTRIES));
        piece_vector first_length = every_other(a.lengths, b.lengths, 0);
        piece_vector lengths = first_length + every_other(a.lengths, b.lengths, 1);
        piece_vector bits = every_other(a.bits, b.bits, 0) | every_other(a.bits, b.bits, 1) << first_length;
        put_pieces(span, first, in_order(bits), in_order(lengths));
        longest = greater(longest, (byte_vector)lengths);
    }
    native_vector over = (native_vector)excess(longest, (byte_vector){0} + LONGEST_PIECE);
#if VECTOR_BYTES == 64
    return !_mm512_test_epi64_mask(over, over);
#else
    return _mm256_testz_si256(over, over);
#endif
}

#else

enum { NEAR_REACH = 0 };

typedef struct lookup {
    const uint16_t *symbols;
} lookup;

static inline lookup lookup_for(const ip_png_code *code) {
    return (lookup){code->symbols};
}

IP_SPECIALISED void list_entries(const lookup *table, source from, uint16_t *entries) {
    for (int i = 0; i < IP_PNG_SPAN; i++)
        entries[i] = table->symbols[from.literals[i]];
}

// Returns the longest piece's length.
IP_SPECIALISED uint64_t code_pieces(const lookup *table, source from, int count, pieces *span) {
    int each = IP_PNG_SPAN / count;
    uint64_t longest = 0;
    for (int piece = 0, first = 0; piece < count; piece++, first += each) {
        uint64_t bits = 0, length = 0;
        for (int i = each - 1; i >= 0; i--) {
            uint32_t entry = from.listed ? from.entries[first + i] : table->symbols[from.literals[first + i]];
            bits = bits << (entry >> IP_PNG_LONGEST_CODE) | (entry & IP_PNG_CODE_MASK);
            length += entry >> IP_PNG_LONGEST_CODE;
        }
        span->bits[piece] = bits;
        span->lengths[piece] = length;
        longest = length > longest ? length : longest;
    }
    return longest;
}

IP_SPECIALISED void code_quads(const lookup *table, source from, pieces *span) {
    code_pieces(table, from, QUADS, span);
}

IP_SPECIALISED bool code_octets(const lookup *table, source from, pieces *span) {
    return code_pieces(table, from, OCTETS, span) <= LONGEST_PIECE;
}

#endif

// Empties the pieces of zero groups, puts each run into its first one, and appends the first `groups` groups.
IP_SPECIALISED void append_span(bit_writer *writer, const ip_png_code *code, pieces *span, int count,
                                uint32_t zero_groups, int groups) {
    int each = count / IP_PNG_SPAN_GROUPS;
    for (uint32_t left = zero_groups; left; left &= left - 1) {
        int group = ip_png_lowest_bit(left), first = group * each;
        ip_png_bits run = code->runs[ip_png_stretch_length(zero_groups, group) - 1];
        uint32_t starts = 0 - (ip_png_stretch_starts(zero_groups) >> group & 1);
        for (int i = 0; i < each; i++) {
            span->bits[first + i] = i ? 0 : run.bits & starts;
            span->lengths[first + i] = i ? 0 : run.length & starts;
        }
    }
    // Reloading the pieces is cheaper than the lane extractions that the compiler would choose.
    __asm__("" : "+m"(*span));
#pragma GCC unroll 8
    for (int piece = 0; piece < groups * each; piece++)
        append(writer, span->bits[piece], span->lengths[piece]);
}

// By a repeat's length: the entries of its first two bytes, which hold the match.
typedef uint16_t repeat_entries[IP_PNG_GROUP][2];

static void list_repeats(const ip_png_code *code, repeat_entries repeats) {
    for (int length = IP_PNG_SHORTEST_REPEAT; length < IP_PNG_GROUP; length++) {
        ip_png_bits tail = ip_png_match_tail(length);
        repeats[length][0] = code->symbols[ip_png_match_symbol(length)];
        repeats[length][1] = (uint16_t)(tail.length << IP_PNG_LONGEST_CODE | tail.bits);
    }
}

// Four overlapping stores empty a repeat of any length without a branch.
IP_SPECIALISED void put_repeats(const uint8_t *literals, repeat_entries repeats, uint16_t *entries) {
    for (int block = 0; block < IP_PNG_SPAN; block += 64) {
        uint64_t equal = 0;
        for (int i = 0; i < 64; i += VECTOR_BYTES)
            equal |= equal_neighbours(literals + block + i) << i;
        uint64_t repeated = ip_png_repeated_bytes(equal), lasts = repeated & ~(repeated >> 1);
        for (uint64_t firsts = repeated & ~(repeated << 1); firsts; firsts &= firsts - 1, lasts &= lasts - 1) {
            size_t first = (size_t)__builtin_ctzll(firsts), length = (size_t)__builtin_ctzll(lasts) - first + 1;
            uint16_t *repeat = entries + block + first;
            for (size_t i = 0; i < 3; i++)
                memset(repeat + length - 4 - (length - 4) * i / 3, 0, 4 * sizeof *repeat);
            memcpy(repeat, (const uint16_t[4]){repeats[length][0], repeats[length][1]}, 4 * sizeof *repeat);
        }
    }
}

IP_SPECIALISED void append_groups(bit_writer *writer, const ip_png_strip *strip, bool near, bool has_repeats) {
    const ip_png_code *code = &strip->code;
    lookup table = lookup_for(code);
    const uint8_t *literals = strip->residuals;
    const uint16_t *zero_groups = strip->zero_groups;
    _Alignas(64) uint16_t entries[IP_PNG_SPAN];
    repeat_entries repeats;
    if (has_repeats)
        list_repeats(code, repeats);
    pieces span;
    for (int left = strip->size / IP_PNG_GROUP; left > 0; left -= IP_PNG_SPAN_GROUPS, literals += IP_PNG_SPAN) {
        uint32_t zeros = *zero_groups++;
        if (zeros == IP_PNG_FLAT_SPAN) {
            append_bits(writer, code->runs[IP_PNG_SPAN_GROUPS - 1]);
            continue;
        }
        if (has_repeats) {
            list_entries(&table, (source){literals, near, false, NULL}, entries);
            put_repeats(literals, repeats, entries);
        }
        source from = {literals, near, has_repeats, entries};
        if (left >= IP_PNG_SPAN_GROUPS && code_octets(&table, from, &span)) {
            append_span(writer, code, &span, OCTETS, zeros, IP_PNG_SPAN_GROUPS);
        } else {
            code_quads(&table, from, &span);
            append_span(writer, code, &span, QUADS, zeros, ip_min(left, IP_PNG_SPAN_GROUPS));
        }
    }
}

size_t IP_VARIANT(ip_png_pack_strip)(const ip_png_strip *strip, uint8_t *target) {
    const ip_png_code *code = &strip->code;
    bit_writer writer = {target, 0, 0};
    for (int done = 0; done < (int)code->header_bits; done += 32)
        append(&writer, code->header[done / 32], (uint64_t)ip_min(32, (int)code->header_bits - done));
    if (strip->census.has_repeats)
        append_groups(&writer, strip, false, true);
    else if (NEAR_REACH > 0 && ip_png_reach(&strip->census) <= NEAR_REACH)
        append_groups(&writer, strip, true, false);
    else
        append_groups(&writer, strip, false, false);
    for (int i = strip->size / IP_PNG_GROUP * IP_PNG_GROUP; i < strip->size; i++)
        append_bits(&writer, ip_png_symbol_bits(code, strip->residuals[i]));
    append_bits(&writer, ip_png_symbol_bits(code, IP_PNG_END_OF_BLOCK));

    append(&writer, 0, 3);
    append(&writer, 0, (8 - writer.length) % 8);
    append(&writer, 0xFFFF0000, 32);
    return (size_t)(writer.next - target);
}
