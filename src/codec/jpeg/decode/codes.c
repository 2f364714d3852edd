#include "codec/jpeg/decode/codes.h"

#include "codec/jpeg/parser.h"

#include <string.h>

enum { LARGEST_FIRST_SIZE = 7 };

// All the fields of one lookup, while the tables are built.
typedef struct entry {
    uint8_t length, advance, second_length;
    _Alignas(4) ip_jpeg_values values;
} entry;

static const entry TOO_LONG = {.values.first_advance = IP_JPEG_BLOCK_END + IP_JPEG_BLOCK_AREA,
                               .advance = IP_JPEG_BLOCK_END + IP_JPEG_BLOCK_AREA};

// A code, and the first bit of its value if it has one.
typedef struct prefix {
    uint16_t bits;
    uint8_t length, size;
    entry lookup;
} prefix;

typedef struct prefix_list {
    prefix items[2 * 256]; // the shortest codes first
    int count;
} prefix_list;

void ip_jpeg_list_codes(const uint8_t *counts, ip_jpeg_code_list *list) {
    list->symbols = counts + IP_JPEG_LONGEST_CODE;
    for (int length = 1, code = 0, place = 0; length <= IP_JPEG_LONGEST_CODE; length++, code *= 2) {
        list->symbol_offsets[length] = place - code;
        code += counts[length - 1];
        place += counts[length - 1];
        list->ends[length] = (uint32_t)code << (IP_JPEG_LONGEST_CODE - length);
    }
}

static void add_prefixes(prefix_list *list, int code, int code_length, int symbol) {
    int size = symbol % 16, sign_bits = size > 0, length = code_length + size, advance = ip_jpeg_advance_of(symbol);
    for (int positive = 0; positive <= sign_bits && length <= IP_JPEG_LONGEST_LOOKUP; positive++) {
        int offset = -(code << size) - (positive ? 0 : (1 << size) - 1);
        list->items[list->count++] = (prefix){(uint16_t)(code << sign_bits | positive),
                                              (uint8_t)(code_length + sign_bits),
                                              (uint8_t)size,
                                              {.length = (uint8_t)length,
                                               .values.first_advance = (uint8_t)advance,
                                               .advance = (uint8_t)advance,
                                               .values.offset = (uint16_t)offset}};
    }
}

static void list_prefixes(const uint8_t *counts, int longest, prefix_list *list) {
    const uint8_t *symbol = counts + IP_JPEG_LONGEST_CODE;
    list->count = 0;
    for (int length = 1, code = 0; length <= longest; length++, code *= 2)
        for (int i = 0; i < counts[length - 1]; i++)
            add_prefixes(list, code++, length, *symbol++);
}

static void fill(entry *entries, int count, entry lookup) {
    for (int i = 0; i < count; i++)
        entries[i] = lookup;
}

static void fill_singles(const prefix_list *list, int lookup_bits, entry *entries) {
    fill(entries, 1 << lookup_bits, TOO_LONG);
    for (const prefix *item = list->items; item < list->items + list->count; item++) {
        int spare = lookup_bits - item->length;
        if (spare >= 0)
            fill(entries + (item->bits << spare), 1 << spare, item->lookup);
    }
}

// The entries that start with `bits`, which are a whole symbol with its value.
static void fill_pairs(const prefix_list *list, entry first, int bits, entry *entries) {
    int room = IP_JPEG_AC_LOOKUP_BITS - first.length;
    entries += bits << room;
    for (const prefix *item = list->items; item < list->items + list->count && item->length <= room + 1; item++) {
        entry second = item->lookup;
        int spare = room - item->length, length = first.length + second.length;
        if (spare < 0 || length > IP_JPEG_LONGEST_LOOKUP)
            continue;
        fill(entries + (item->bits << spare), 1 << spare,
             (entry){.length = (uint8_t)length,
                     .values.first_advance = first.advance,
                     .advance = (uint8_t)(first.advance + second.advance),
                     .values.first_value = (int8_t)(bits + first.values.offset),
                     .second_length = second.length,
                     .values.offset = (uint16_t)(second.values.offset - (bits << second.length))});
    }
}

static void build_lookups(const uint8_t *dc, const uint8_t *ac, ip_jpeg_codes *codes) {
    prefix_list list;
    entry entries[1 << IP_JPEG_AC_LOOKUP_BITS];
    list_prefixes(dc, IP_JPEG_DC_LOOKUP_BITS, &list);
    fill_singles(&list, IP_JPEG_DC_LOOKUP_BITS, entries);
    for (size_t i = 0; i < IP_COUNT_OF(codes->dc_lengths); i++) {
        codes->dc_lengths[i] = entries[i].length;
        codes->dc_offsets[i] = entries[i].values.offset;
    }
    list_prefixes(ac, IP_JPEG_AC_LOOKUP_BITS, &list);
    fill_singles(&list, IP_JPEG_AC_LOOKUP_BITS, entries);
    for (const prefix *item = list.items; item < list.items + list.count; item++) {
        entry first = item->lookup;
        if (first.advance == IP_JPEG_BLOCK_END || item->size > LARGEST_FIRST_SIZE ||
            first.length >= IP_JPEG_AC_LOOKUP_BITS)
            continue;
        int open_bits = first.length - item->length;
        for (int rest = 0; rest < 1 << open_bits; rest++)
            fill_pairs(&list, first, item->bits << open_bits | rest, entries);
    }
    for (size_t i = 0; i < IP_COUNT_OF(entries); i++) {
        codes->ac_lengths[i] = entries[i].length;
        codes->ac_advances[i] = entries[i].advance;
        codes->ac_values[i] = entries[i].values;
        codes->second_lengths[i] = entries[i].second_length;
    }
}

// Most files of a folder have the same two pairs of tables, and building them is 3% of a small picture's time.
void ip_jpeg_build_codes(const uint8_t *dc, const uint8_t *ac, ip_jpeg_codes *codes) {
    static _Thread_local struct {
        uint8_t dc[IP_JPEG_LONGEST_CODE + 256], ac[IP_JPEG_LONGEST_CODE + 256];
        bool built;
        ip_jpeg_codes codes;
    } recent[2];
    static _Thread_local size_t latest;
    bool known = false;
    for (size_t i = 0; !known && i < IP_COUNT_OF(recent); i++) {
        known = recent[i].built && ip_jpeg_same_codes(dc, recent[i].dc) && ip_jpeg_same_codes(ac, recent[i].ac);
        latest = known ? i : latest;
    }
    if (!known) {
        latest = (latest + 1) % IP_COUNT_OF(recent);
        memcpy(recent[latest].dc, dc, ip_jpeg_code_table_size(dc));
        memcpy(recent[latest].ac, ac, ip_jpeg_code_table_size(ac));
        build_lookups(dc, ac, &recent[latest].codes);
        recent[latest].built = true;
    }
    *codes = recent[latest].codes;
    ip_jpeg_list_codes(dc, &codes->dc_list);
    ip_jpeg_list_codes(ac, &codes->ac_list);
}
