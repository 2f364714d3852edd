#include "codec/metadata/exif.h"

#include "codec/jpeg/segments.h"

enum {
    TAG_THUMBNAIL_OFFSET = 513,
    TAG_THUMBNAIL_SIZE = 514,
    TAG_PIXEL_WIDTH = 40962,
    TAG_PIXEL_HEIGHT = 40963,
};

ip_bytes ip_exif_without_prefix(ip_bytes exif) {
    return ip_bytes_match(exif, 0, IP_EXIF_PREFIX) ? ip_bytes_from(exif, IP_EXIF_PREFIX.size) : exif;
}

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
    uint32_t unit = IP_TIFF_INCH;
    double resolution = 0;
    ip_directory_integer(first, IP_TAG_RESOLUTION_UNIT, &unit);
    ip_directory_fractions(first, tag, 1, &resolution);
    return resolution * (unit == IP_TIFF_INCH ? 1 : unit == IP_TIFF_CENTIMETRE ? 2.54 : 0);
}

ip_exif_summary ip_exif_summarise(ip_bytes exif) {
    ip_directory first;
    if (!ip_directory_first(exif, &first))
        return (ip_exif_summary){.damaged = exif.size > 0, .orientation = 1};
    ip_entry entry;
    bool has_orientation = ip_directory_find(&first, IP_TAG_ORIENTATION, &entry);
    uint32_t orientation = has_orientation ? 0 : 1;
    ip_directory_integer(&first, IP_TAG_ORIENTATION, &orientation);
    bool is_valid = orientation >= 1 && orientation <= 8;
    return (ip_exif_summary){
        .readable = true,
        .damaged = !is_valid || !has_sound_entries(&first) || !has_sound_child(&first, IP_TAG_EXIF_DIRECTORY) ||
                   !has_sound_child(&first, IP_TAG_GPS_DIRECTORY),
        .has_orientation = has_orientation,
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

// Where the entry of a tag starts; 0 without one.
static size_t find_entry(const ip_directory *directory, uint32_t tag) {
    for (size_t at = directory->entries_at; at < ip_directory_link_at(directory); at += IP_TIFF_ENTRY_SIZE)
        if (ip_directory_get(directory, at, 2) == tag)
            return at;
    return 0;
}

static void swap_resolutions(const ip_directory *first, uint8_t *copy) {
    enum { TAG_SIZE = 2, REST = IP_TIFF_ENTRY_SIZE - TAG_SIZE };
    size_t x = find_entry(first, IP_TAG_X_RESOLUTION), y = find_entry(first, IP_TAG_Y_RESOLUTION);
    if (x && y) {
        memcpy(copy + x + TAG_SIZE, first->block.data + y + TAG_SIZE, REST);
        memcpy(copy + y + TAG_SIZE, first->block.data + x + TAG_SIZE, REST);
    }
}

// Closes up the entries, so it comes after all other changes to a directory. No directory follows it then.
static void remove_color_numbers(const ip_directory *directory, uint8_t *copy) {
    size_t kept = directory->entries_at, end = ip_directory_link_at(directory);
    for (size_t at = kept; at < end; at += IP_TIFF_ENTRY_SIZE) {
        uint32_t tag = ip_directory_get(directory, at, 2);
        if (tag == IP_TAG_TRANSFER_FUNCTION || tag == IP_TAG_WHITE_POINT || tag == IP_TAG_PRIMARIES ||
            tag == IP_TAG_GAMMA)
            continue;
        memmove(copy + kept, copy + at, IP_TIFF_ENTRY_SIZE);
        kept += IP_TIFF_ENTRY_SIZE;
    }
    memset(copy + kept, 0, end - kept);
    ip_directory_put(directory->big_endian, copy + directory->entries_at - 2, 2,
                     (uint32_t)((kept - directory->entries_at) / IP_TIFF_ENTRY_SIZE));
}

static void state_srgb(const ip_directory *details, uint8_t *copy) {
    ip_directory rules;
    if (ip_directory_child(details, IP_TAG_INTEROPERABILITY_DIRECTORY, &rules)) {
        ip_bytes name = ip_directory_bytes(&rules, IP_TAG_RULES);
        if (ip_bytes_match(name, 0, IP_LITERAL("R03")))
            ip_put_bytes(copy + (name.data - details->block.data), IP_LITERAL("R98"));
    }
    set_integer(details, copy, IP_TAG_COLOR_SPACE, IP_EXIF_SRGB);
    remove_color_numbers(details, copy);
}

// The thumbnail, and the previews inside some maker notes.
static void blank_jpegs(ip_bytes block, uint8_t *copy) {
    for (ip_bytes rest = block, picture; ip_jpeg_find_picture(rest, &picture);) {
        size_t at = (size_t)(picture.data - block.data);
        memset(copy + at, 0, picture.size);
        rest = ip_bytes_from(block, at + picture.size);
    }
}

// An uncompressed thumbnail.
static void blank_strips(const ip_directory *second, size_t lowest, uint8_t *copy) {
    ip_entry offsets, sizes;
    if (!ip_directory_find(second, IP_TAG_STRIP_OFFSETS, &offsets) || !ip_entry_is_integers(&offsets) ||
        !ip_directory_find(second, IP_TAG_STRIP_SIZES, &sizes) || !ip_entry_is_integers(&sizes))
        return;
    for (size_t i = 0; i < ip_min_size(offsets.count, sizes.count); i++) {
        uint64_t offset = ip_entry_integer(second, &offsets, i), size = ip_entry_integer(second, &sizes, i);
        if (offset < lowest || !ip_bytes_hold(second->block, offset, size))
            return;
        memset(copy + offset, 0, size);
        lowest = offset + size;
    }
}

// Where the last value ends that the directory, or one below it, holds. NOLINTNEXTLINE(misc-no-recursion)
static size_t extent_of(const ip_directory *directory, int depth) {
    static const uint32_t CHILDREN[] = {IP_TAG_EXIF_DIRECTORY, IP_TAG_GPS_DIRECTORY, IP_TAG_INTEROPERABILITY_DIRECTORY};
    size_t end = ip_directory_link_at(directory) + (directory->is_big ? 8 : 4);
    ip_entry entry;
    for (int index = 0; index < directory->count; index++)
        if (ip_directory_entry(directory, index, &entry))
            end = ip_max_size(end, entry.value_at + entry.value_size);
    ip_directory child;
    for (size_t i = 0; depth > 0 && i < IP_COUNT_OF(CHILDREN); i++)
        if (ip_directory_child(directory, CHILDREN[i], &child))
            end = ip_max_size(end, extent_of(&child, depth - 1));
    return ip_min_size(end, directory->block.size);
}

size_t ip_exif_extent(const ip_directory *first) {
    return extent_of(first, 2);
}

// Returns the size that the block keeps.
static size_t remove_thumbnails(const ip_directory *first, uint8_t *copy) {
    ip_bytes block = first->block;
    size_t link_at = ip_directory_link_at(first);
    if (!ip_bytes_hold(block, link_at, 4))
        return block.size;
    blank_jpegs(ip_bytes_from(block, link_at), copy + link_at);
    memset(copy + link_at, 0, 4);
    ip_directory second;
    uint32_t offset = 0;
    uint32_t size = 0;
    if (!ip_directory_at(first, ip_directory_link(first), &second))
        return block.size;
    blank_strips(&second, link_at + 4, copy);
    if (!ip_directory_integer(&second, TAG_THUMBNAIL_OFFSET, &offset) ||
        !ip_directory_integer(&second, TAG_THUMBNAIL_SIZE, &size) || offset < link_at + 4 ||
        !ip_bytes_match(block, offset, IP_LITERAL("\xff\xd8")))
        return block.size;
    if (size >= block.size - offset) // a wrong size must not take values with it
        return ip_exif_extent(first) <= offset ? offset : block.size;
    memset(copy + offset, 0, size);
    return block.size;
}

bool ip_exif_for_output(ip_bytes exif, int orientation, const ip_destination *destination, ip_arena *arena,
                        ip_bytes *output, ip_error *error) {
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

    *output = (ip_bytes){copy, remove_thumbnails(&first, copy)};
    ip_shape shape = destination->shape;
    ip_directory details;
    if (ip_directory_child(&first, IP_TAG_EXIF_DIRECTORY, &details) &&
        (details.entries_at > ip_directory_link_at(&first) || ip_directory_link_at(&details) < first.entries_at)) {
        set_integer(&details, copy, TAG_PIXEL_WIDTH, shape.width);
        set_integer(&details, copy, TAG_PIXEL_HEIGHT, shape.height);
        if (destination->changes.in_srgb)
            state_srgb(&details, copy);
    }
    set_integer(&first, copy, IP_TAG_WIDTH, shape.width);
    set_integer(&first, copy, IP_TAG_HEIGHT, shape.height);
    set_integer(&first, copy, IP_TAG_ORIENTATION, orientation);
    if (destination->changes.swapped_axes)
        swap_resolutions(&first, copy);
    if (destination->changes.in_srgb)
        remove_color_numbers(&first, copy);
    return true;
}
