// Gives EXIF a resolution: in its own tags where it has all three, and else in a new first directory behind the rest.
#include "codec/metadata/exif.h"

enum { FRACTION_SIZE = 8, TAG_COUNT = 3 };

static void put_fraction(bool big_endian, uint8_t *at, int dpi) {
    ip_directory_put(big_endian, ip_directory_put(big_endian, at, 4, (uint32_t)dpi), 4, 1);
}

static bool find_fraction(const ip_directory *first, uint32_t tag, ip_entry *entry) {
    return ip_directory_find(first, tag, entry) && entry->type == IP_TIFF_RATIONAL && entry->count == 1 &&
           (entry->value_at >= ip_directory_link_at(first) + 4 ||
            (entry->value_at >= IP_TIFF_HEADER_SIZE && entry->value_at + FRACTION_SIZE + 2 <= first->entries_at));
}

static bool overwrite(const ip_directory *first, uint8_t *copy, int dpi) {
    ip_entry x, y, unit;
    if (!find_fraction(first, IP_TAG_X_RESOLUTION, &x) || !find_fraction(first, IP_TAG_Y_RESOLUTION, &y) ||
        !ip_directory_find(first, IP_TAG_RESOLUTION_UNIT, &unit) || unit.type != IP_TIFF_SHORT || unit.count != 1)
        return false;
    put_fraction(first->big_endian, copy + x.value_at, dpi);
    put_fraction(first->big_endian, copy + y.value_at, dpi);
    ip_directory_put(first->big_endian, copy + unit.value_at, 2, IP_TIFF_INCH);
    return true;
}

static uint8_t *put_entries_between(const ip_directory *first, uint32_t after, uint32_t before, uint8_t *at) {
    for (size_t entry = first->entries_at; entry < ip_directory_link_at(first); entry += IP_TIFF_ENTRY_SIZE) {
        uint32_t tag = ip_directory_get(first, entry, 2);
        if (tag > after && tag < before)
            at = ip_put_bytes(at, (ip_bytes){first->block.data + entry, IP_TIFF_ENTRY_SIZE});
    }
    return at;
}

// `copy` is zero behind the block. Returns its new size.
static size_t append_directory(const ip_directory *first, uint8_t *copy, int dpi) {
    static const ip_entry ADDED[TAG_COUNT] = {{IP_TAG_X_RESOLUTION, IP_TIFF_RATIONAL, 1},
                                              {IP_TAG_Y_RESOLUTION, IP_TIFF_RATIONAL, 1},
                                              {IP_TAG_RESOLUTION_UNIT, IP_TIFF_SHORT, 1}};
    bool big_endian = first->big_endian;
    size_t fractions_at = ip_round_up(first->block.size, 2), start = fractions_at + (size_t)2 * FRACTION_SIZE;
    uint8_t *entries = copy + start + 2, *at = entries;
    for (size_t i = 0; i < TAG_COUNT; i++) {
        at = put_entries_between(first, i ? ADDED[i - 1].tag : 0, ADDED[i].tag, at);
        at = ip_directory_put_entry(big_endian, at, &ADDED[i]);
        if (ADDED[i].type == IP_TIFF_RATIONAL) {
            put_fraction(big_endian, copy + fractions_at + i * FRACTION_SIZE, dpi);
            ip_directory_put(big_endian, at, 4, (uint32_t)(fractions_at + i * FRACTION_SIZE));
        } else {
            ip_directory_put(big_endian, at, 2, IP_TIFF_INCH);
        }
        at += IP_TIFF_INLINE_SIZE;
    }
    at = put_entries_between(first, IP_TAG_RESOLUTION_UNIT, UINT32_MAX, at);
    ip_directory_put(big_endian, copy + start, 2, ip_min((int)((at - entries) / IP_TIFF_ENTRY_SIZE), UINT16_MAX));
    ip_directory_put(big_endian, copy + 4, 4, (uint32_t)start);
    return (size_t)(at - copy) + 4;
}

bool ip_exif_state_dpi(ip_bytes *exif, int dpi, ip_arena *arena, ip_error *error) {
    enum { SMALL_PARTS = 32 };
    ip_directory first;
    if (!ip_directory_first(*exif, &first))
        first = (ip_directory){.block = IP_LITERAL("MM\0*\0\0\0\0"), .big_endian = true};
    size_t size = first.block.size, added = ((size_t)first.count + TAG_COUNT) * IP_TIFF_ENTRY_SIZE + SMALL_PARTS;
    uint8_t *copy = ip_arena_take_zeroed(arena, size + added);
    if (!copy)
        return ip_fail_memory(error);
    ip_put_bytes(copy, first.block);
    *exif = (ip_bytes){copy, overwrite(&first, copy, dpi) ? size : append_directory(&first, copy, dpi)};
    return true;
}
