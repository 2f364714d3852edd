#include "codec/png/decode/inflate_table.h"

#include <string.h>

static bool sort_symbols(ip_alphabet alphabet, const uint8_t *lengths, int count, ip_canonical_code *code) {
    uint16_t per_length[IP_INFLATE_LONGEST_CODE + 1] = {0}, next_rank[IP_INFLATE_LONGEST_CODE + 1];
    for (int symbol = 0; symbol < count; symbol++)
        per_length[lengths[symbol]]++;
    int first_code = 0, used = 0;
    for (int length = 1; length <= IP_INFLATE_LONGEST_CODE; length++) {
        first_code *= 2;
        code->first_code[length] = (uint16_t)first_code;
        code->first_rank[length] = next_rank[length] = (uint16_t)used;
        first_code += per_length[length];
        used += per_length[length];
    }
    code->first_rank[IP_INFLATE_LONGEST_CODE + 1] = (uint16_t)used;
    if (!ip_inflate_code_is_valid(alphabet, used, (uint32_t)first_code))
        return false;
    for (int symbol = 0; symbol < count; symbol++)
        if (lengths[symbol])
            code->entries[next_rank[lengths[symbol]]++] = ip_inflate_entry(alphabet, symbol, lengths[symbol]);
    return true;
}

// One or two literals that another may follow within an index.
typedef struct prefix {
    uint32_t bits, entry;
} prefix;

// Those of n bits stand from first[n] to first[n + 1]. Prefixes with equally many literals are a prefix code, so there
// are at most 2^n of up to n bits; and those that fill an index are not listed.
typedef struct prefixes {
    int first[IP_INFLATE_SYMBOL_BITS + 2];
    prefix *items;
} prefixes;

// Writes every sequence of exactly `total` bits that adds one literal to a prefix of `count` literals.
IP_SPECIALISED void extend(const prefixes *heads, int count, const prefixes *singles, int total, uint32_t *table,
                           prefixes *longer) {
    for (int head_bits = count; head_bits < total; head_bits++) {
        const prefix *first = heads->items + heads->first[head_bits], *end = heads->items + heads->first[head_bits + 1];
        int tail_bits = total - head_bits;
        for (int tail = singles->first[tail_bits]; first < end && tail < singles->first[tail_bits + 1]; tail++) {
            prefix last = singles->items[tail];
            prefix added = {last.bits << head_bits, (last.entry & 0xFF00) << 8 * count | (last.entry & 0xFF)};
            for (const prefix *head = first; head < end; head++) {
                prefix whole = {head->bits + added.bits, head->entry + added.entry};
                table[whole.bits] = whole.entry;
                if (longer)
                    longer->items[longer->first[total + 1]++] = whole;
            }
        }
    }
}

// A table for n bits is the table for n - 1 twice over, but for the codes and sequences of exactly n bits.
static void fill_table(const ip_canonical_code *code, int index_bits, uint32_t *table) {
    prefix single_items[IP_PNG_END_OF_BLOCK], pair_items[1 << (IP_INFLATE_SYMBOL_BITS - 1)];
    prefixes singles = {{0}, single_items}, pairs = {{0}, pair_items};
    table[0] = IP_ENTRY_LONG;
    for (int length = 1; length <= index_bits; length++) {
        size_t half = (size_t)1 << (length - 1);
        memcpy(table + half, table, half * sizeof *table);
        singles.first[length + 1] = singles.first[length];
        pairs.first[length + 1] = pairs.first[length];
        uint32_t next_code = code->first_code[length];
        for (int rank = code->first_rank[length]; rank < code->first_rank[length + 1]; rank++) {
            prefix single = {ip_png_reversed(next_code++, length), code->entries[rank]};
            table[single.bits] = single.entry;
            if (single.entry & IP_ENTRY_LITERALS)
                single_items[singles.first[length + 1]++] = single;
        }
        if (length < index_bits)
            extend(&singles, 1, &singles, length, table, &pairs);
        else
            extend(&singles, 1, &singles, length, table, NULL);
        extend(&pairs, 2, &singles, length, table, NULL);
    }
}

bool ip_inflate_build_table(ip_alphabet alphabet, const uint8_t *lengths, int count, ip_canonical_code *code,
                            uint32_t *table) {
    static const int index_bits[] = {IP_INFLATE_SYMBOL_BITS, IP_INFLATE_DISTANCE_BITS, IP_INFLATE_LENGTH_BITS};
    if (!sort_symbols(alphabet, lengths, count, code))
        return false;
    fill_table(code, index_bits[alphabet], table);
    return true;
}

uint32_t ip_inflate_long_entry(const ip_canonical_code *code, int index_bits, uint32_t bits) {
    return ip_inflate_find_entry(code, index_bits + 1, IP_INFLATE_LONGEST_CODE, bits);
}
