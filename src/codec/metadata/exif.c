#include "codec/metadata/exif.h"

enum {
    TAG_WIDTH = 256,
    TAG_HEIGHT = 257,
    TAG_THUMBNAIL_OFFSET = 513,
    TAG_THUMBNAIL_SIZE = 514,
    TAG_PIXEL_WIDTH = 40962,
    TAG_PIXEL_HEIGHT = 40963,
};

static bool has_sound_entries(const ip_directory *directory) {
    ip_entry entry;
    for (int index = 0; index < directory->count; index++)
        if (!ip_directory_entry(directory, index, &entry))
            return false;
    return true;
}

static bool has_sound_child(const ip_directory *parent, uint32_t tag) {
    ip_entry entry;
    ip_directory child;
    return !ip_directory_find(parent, tag, &entry) || ip_directory_child(parent, tag, &child);
}

static double read_dpi(const ip_directory *first, uint32_t tag) {
    enum { INCH = 2, CENTIMETRE = 3 };
    ip_entry entry;
    uint32_t unit = INCH;
    ip_directory_integer(first, IP_TAG_RESOLUTION_UNIT, &unit);
    if (!ip_directory_find(first, tag, &entry) || entry.type != IP_TIFF_RATIONAL || entry.count == 0)
        return 0;
    uint32_t denominator = ip_directory_get(first, entry.value_at + 4, 4);
    if (denominator == 0 || (unit != INCH && unit != CENTIMETRE))
        return 0;
    return (unit == INCH ? 1 : 2.54) * ip_directory_get(first, entry.value_at, 4) / denominator;
}

ip_exif_summary ip_exif_summarise(ip_bytes exif) {
    ip_directory first;
    if (!ip_directory_first(exif, &first))
        return (ip_exif_summary){.damaged = exif.size > 0, .orientation = 1};
    ip_entry entry;
    uint32_t orientation = ip_directory_find(&first, IP_TAG_ORIENTATION, &entry) ? 0 : 1;
    ip_directory_integer(&first, IP_TAG_ORIENTATION, &orientation);
    bool is_valid = orientation >= 1 && orientation <= 8;
    return (ip_exif_summary){
        .readable = true,
        .damaged = !is_valid || !has_sound_entries(&first) || !has_sound_child(&first, IP_TAG_EXIF_DIRECTORY) ||
                   !has_sound_child(&first, IP_TAG_GPS_DIRECTORY),
        .orientation = is_valid ? (int)orientation : 1,
        .dpi_x = read_dpi(&first, IP_TAG_X_RESOLUTION),
        .dpi_y = read_dpi(&first, IP_TAG_Y_RESOLUTION),
    };
}

// Makes every entry with this tag one integer, whatever it held. `directory` is the original's, of which `copy` is one.
static void set_integer(const ip_directory *directory, uint8_t *copy, uint32_t tag, int value) {
    bool is_short = value <= UINT16_MAX;
    ip_entry replacement = {.tag = tag, .type = is_short ? IP_TIFF_SHORT : IP_TIFF_LONG, .count = 1};
    for (size_t at = directory->entries_at; at < ip_directory_link_at(directory); at += IP_TIFF_ENTRY_SIZE) {
        if (ip_directory_get(directory, at, 2) != tag)
            continue;
        uint8_t *field = ip_directory_put_entry(directory->big_endian, copy + at, &replacement);
        memset(field, 0, IP_TIFF_INLINE_SIZE);
        ip_directory_put(directory->big_endian, field, is_short ? 2 : 4, (uint32_t)value);
    }
}

// Returns the size that the block keeps.
static size_t remove_thumbnail(const ip_directory *first, uint8_t *copy) {
    ip_bytes block = first->block;
    size_t link_at = ip_directory_link_at(first);
    if (!ip_bytes_hold(block, link_at, 4))
        return block.size;
    memset(copy + link_at, 0, 4);
    ip_directory second;
    uint32_t offset = 0;
    uint32_t size = 0;
    if (!ip_directory_at(first, ip_directory_get(first, link_at, 4), &second) ||
        !ip_directory_integer(&second, TAG_THUMBNAIL_OFFSET, &offset) ||
        !ip_directory_integer(&second, TAG_THUMBNAIL_SIZE, &size) || offset < link_at + 4 ||
        !ip_bytes_match(block, offset, IP_LITERAL("\xff\xd8")))
        return block.size;
    if (size >= block.size - offset)
        return offset;
    memset(copy + offset, 0, size);
    return block.size;
}

bool ip_exif_for_output(ip_bytes exif, int orientation, ip_shape shape, ip_arena *arena, ip_bytes *output,
                        ip_error *error) {
    static const char ONLY_ORIENTATION[] = "MM\0*\0\0\0\x08"
                                           "\0\1"
                                           "\x01\x12\0\3\0\0\0\1\0\1\0\0"
                                           "\0\0\0\0";
    *output = (ip_bytes){0};
    ip_directory first;
    if (!ip_directory_first(exif, &first) &&
        (orientation == 1 || !ip_directory_first(IP_LITERAL(ONLY_ORIENTATION), &first)))
        return true;
    uint8_t *copy = ip_arena_copy(arena, first.block.data, first.block.size);
    if (!copy)
        return ip_fail_memory(error);

    ip_directory details;
    if (ip_directory_child(&first, IP_TAG_EXIF_DIRECTORY, &details) &&
        (details.entries_at > ip_directory_link_at(&first) || ip_directory_link_at(&details) < first.entries_at)) {
        set_integer(&details, copy, TAG_PIXEL_WIDTH, shape.width);
        set_integer(&details, copy, TAG_PIXEL_HEIGHT, shape.height);
    }
    set_integer(&first, copy, TAG_WIDTH, shape.width);
    set_integer(&first, copy, TAG_HEIGHT, shape.height);
    set_integer(&first, copy, IP_TAG_ORIENTATION, orientation);
    *output = (ip_bytes){copy, remove_thumbnail(&first, copy)};
    return true;
}
