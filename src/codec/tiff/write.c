// What stands in front of a TIFF's strips. An EXIF block is a TIFF file without pixels, so the output starts with that
// block and appends a new first directory: the offsets inside maker notes stay right, which libtiff cannot offer.
#include "codec/formats.h"
#include "codec/metadata/directory_copy.h"
#include "codec/metadata/photoshop.h"
#include "codec/metadata/tiff_tags.h"
#include "codec/tiff/strips.h"

#include <math.h>
#include <stdlib.h>

enum { OWN_FIELDS = 96 }; // those of the writer and of EXIF are fewer
enum { COLOR_MAP_BYTES = 3 * IP_PALETTE_SIZE * 2 };
enum {
    TAG_BITS = 258,
    TAG_PHOTOMETRIC = 262,
    TAG_STRIP_ROWS = 278,
    TAG_PREDICTOR = 317,
    TAG_COLOR_MAP = 320,
    TAG_EXTRA_SAMPLES = 338,
};

typedef struct field {
    uint8_t bytes[IP_TIFF_ENTRY_SIZE];
    uint32_t tag;
} field;

// Everything in front of the strips.
typedef struct head {
    uint8_t *start, *next;
    bool big_endian;
    field *fields;
    int field_count;
} head;

// Returns where the value goes: zeroed room in the entry, or after what the head holds.
static uint8_t *add_field(head *file, uint32_t tag, ip_tiff_type type, size_t count, size_t value_size) {
    field *added = &file->fields[file->field_count++];
    *added = (field){.tag = tag};
    uint8_t *value = ip_directory_put_entry(file->big_endian, added->bytes,
                                            &(ip_entry){.tag = tag, .type = type, .count = (uint32_t)count});
    if (value_size <= IP_TIFF_INLINE_SIZE)
        return value;
    ip_directory_put(file->big_endian, value, 4, (uint32_t)(file->next - file->start));
    value = file->next;
    file->next += ip_round_up(value_size, 2);
    return value;
}

static void add_shorts(head *file, uint32_t tag, size_t count, int value) {
    uint8_t *at = add_field(file, tag, IP_TIFF_SHORT, count, 2 * count);
    for (size_t i = 0; i < count; i++)
        at = ip_directory_put(file->big_endian, at, 2, (uint32_t)value);
}

static void add_long(head *file, uint32_t tag, int value) {
    ip_directory_put(file->big_endian, add_field(file, tag, IP_TIFF_LONG, 1, 4), 4, (uint32_t)value);
}

static void add_fraction(head *file, uint32_t tag, uint32_t numerator, uint32_t denominator) {
    uint8_t *at = add_field(file, tag, IP_TIFF_RATIONAL, 1, 8);
    ip_directory_put(file->big_endian, ip_directory_put(file->big_endian, at, 4, numerator), 4, denominator);
}

static bool has_field(const head *file, uint32_t tag) {
    for (int i = 0; i < file->field_count; i++)
        if (file->fields[i].tag == tag)
            return true;
    return false;
}

static void add_resolution(head *file, const ip_metadata *metadata) {
    enum { FINEST = 10000 };
    bool has_dpi = metadata->dpi_x > 0 && metadata->dpi_y > 0;
    if ((!has_dpi && !metadata->aspect_x) || has_field(file, IP_TAG_X_RESOLUTION))
        return;
    add_fraction(file, IP_TAG_X_RESOLUTION, has_dpi ? (uint32_t)lround(metadata->dpi_x * FINEST) : metadata->aspect_x,
                 has_dpi ? FINEST : 1);
    add_fraction(file, IP_TAG_Y_RESOLUTION, has_dpi ? (uint32_t)lround(metadata->dpi_y * FINEST) : metadata->aspect_y,
                 has_dpi ? FINEST : 1);
    add_shorts(file, IP_TAG_RESOLUTION_UNIT, 1, has_dpi ? IP_TIFF_INCH : IP_TIFF_NO_UNIT);
}

static void add_color_map(head *file, const ip_palette *palette, size_t count) {
    uint8_t *at = add_field(file, TAG_COLOR_MAP, IP_TIFF_SHORT, 3 * count, 6 * count);
    for (int c = 0; c < 3; c++)
        for (size_t index = 0; index < count; index++)
            at = ip_directory_put(file->big_endian, at, 2, palette->colors[index][c] * 257U);
}

static void add_layout(head *file, ip_shape shape, const ip_tiff_strips *strips) {
    enum { WHITE_IS_ZERO = 0, BLACK_IS_ZERO = 1, RGB = 2, PALETTE = 3, HORIZONTAL = 2, PLAIN_ALPHA = 2 };
    const ip_form *form = &strips->form;
    int gray = strips->compression == IP_TIFF_GROUP_4 ? WHITE_IS_ZERO : BLACK_IS_ZERO;
    add_long(file, IP_TAG_WIDTH, shape.width);
    add_long(file, IP_TAG_HEIGHT, shape.height);
    add_long(file, TAG_STRIP_ROWS, strips->rows);
    add_shorts(file, TAG_BITS, (size_t)form->channels, form->bits);
    add_shorts(file, IP_TAG_SAMPLES, 1, form->channels);
    add_shorts(file, TAG_PHOTOMETRIC, 1, form->palette ? PALETTE : form->channels < 3 ? gray : RGB);
    add_shorts(file, IP_TAG_COMPRESSION, 1, strips->compression);
    if (strips->holds_differences)
        add_shorts(file, TAG_PREDICTOR, 1, HORIZONTAL);
    if (ip_has_alpha(form->channels))
        add_shorts(file, TAG_EXTRA_SAMPLES, 1, PLAIN_ALPHA);
    if (form->palette)
        add_color_map(file, form->palette, (size_t)1 << form->bits);
}

static size_t room_for_layout(const ip_directory *source) {
    size_t room = COLOR_MAP_BYTES;
    ip_entry entry;
    for (int index = 0; index < source->count; index++)
        room +=
            ip_directory_entry(source, index, &entry) && ip_tiff_tag_is_layout(entry.tag) ? entry.value_size + 1 : 0;
    return room;
}

static void copy_layout(head *file, const ip_directory *source) {
    ip_entry entry;
    for (int index = 0; index < source->count; index++)
        if (ip_directory_entry(source, index, &entry) && ip_tiff_tag_is_layout(entry.tag) &&
            !has_field(file, entry.tag))
            memcpy(add_field(file, entry.tag, (ip_tiff_type)entry.type, entry.count, entry.value_size),
                   source->block.data + entry.value_at, entry.value_size);
}

static void add_metadata(head *file, const ip_metadata *metadata) {
    if (metadata->orientation > 1)
        add_shorts(file, IP_TAG_ORIENTATION, 1, metadata->orientation);
    add_resolution(file, metadata);
    if (metadata->xmp.size)
        ip_put_bytes(add_field(file, IP_TAG_XMP, IP_TIFF_BYTE, metadata->xmp.size, metadata->xmp.size), metadata->xmp);
    if (metadata->icc.size)
        ip_put_bytes(add_field(file, IP_TAG_ICC, IP_TIFF_UNDEFINED, metadata->icc.size, metadata->icc.size),
                     metadata->icc);
}

static bool is_taken_over(const ip_directory *original, int index, bool with_placement, ip_entry *entry) {
    bool is_sound = ip_directory_entry(original, index, entry);
    ip_tag_role role = ip_tiff_role_of(original, entry, is_sound);
    return role == IP_TAG_REMARKS || (role == IP_TAG_PLACES && with_placement);
}

static size_t room_for_remarks(const ip_directory *original, bool with_placement) {
    size_t room = 0;
    ip_entry entry;
    for (int index = 0; index < original->count; index++)
        room += is_taken_over(original, index, with_placement, &entry) ? entry.value_size + 1 : 0;
    return room;
}

static void add_remarks(head *file, const ip_directory *original, const ip_metadata *metadata) {
    if (metadata->dpi_was_given)
        add_resolution(file, metadata);
    for (int index = 0; index < original->count; index++) {
        ip_entry entry;
        if (!is_taken_over(original, index, metadata->has_placement, &entry) || has_field(file, entry.tag) ||
            (metadata->dpi_was_given && entry.tag == IP_TAG_DESCRIPTION)) // which gives the old resolution its unit
            continue;
        uint8_t *value = add_field(file, entry.tag, (ip_tiff_type)entry.type, entry.count, entry.value_size);
        memcpy(value, original->block.data + entry.value_at, entry.value_size);
        if (entry.tag == IP_TAG_PHOTOSHOP)
            ip_restate_photoshop(value, entry.value_size, metadata);
    }
}

static void adopt_exif_fields(head *file, const ip_directory *exif) {
    for (int index = 0; index < exif->count; index++) {
        ip_entry entry;
        if (!ip_directory_entry(exif, index, &entry) || has_field(file, entry.tag) ||
            ip_tiff_role_of(exif, &entry, true) != IP_TAG_DESCRIBES)
            continue;
        field *added = &file->fields[file->field_count++];
        added->tag = entry.tag;
        memcpy(added->bytes, exif->block.data + exif->entries_at + (size_t)index * IP_TIFF_ENTRY_SIZE,
               IP_TIFF_ENTRY_SIZE);
    }
}

static int by_tag(const void *a, const void *b) {
    return (int)((const field *)a)->tag - (int)((const field *)b)->tag;
}

static void finish_directory(head *file, const ip_tiff_strips *pixels) {
    size_t count = (size_t)pixels->count;
    uint8_t *offsets =
        add_field(file, pixels->are_tiles ? IP_TAG_TILE_OFFSETS : IP_TAG_STRIP_OFFSETS, IP_TIFF_LONG, count, 4 * count);
    size_t width = pixels->has_short_sizes ? 2 : 4;
    uint8_t *sizes = add_field(file, pixels->are_tiles ? IP_TAG_TILE_SIZES : IP_TAG_STRIP_SIZES,
                               pixels->has_short_sizes ? IP_TIFF_SHORT : IP_TIFF_LONG, count, width * count);
    uint32_t directory_at = (uint32_t)(file->next - file->start);
    uint32_t offset = directory_at + 2 + (uint32_t)file->field_count * IP_TIFF_ENTRY_SIZE + 4;
    for (size_t strip = 0; strip < count; offset += pixels->sizes[strip++]) {
        offsets = ip_directory_put(file->big_endian, offsets, 4, offset);
        sizes = ip_directory_put(file->big_endian, sizes, width, pixels->sizes[strip]);
    }
    qsort(file->fields, (size_t)file->field_count, sizeof(field), by_tag);
    ip_directory_put(file->big_endian, file->start + 4, 4, directory_at);
    file->next = ip_directory_put(file->big_endian, file->next, 2, (uint32_t)file->field_count);
    for (int i = 0; i < file->field_count; i++)
        file->next = ip_put_bytes(file->next, (ip_bytes){file->fields[i].bytes, IP_TIFF_ENTRY_SIZE});
    file->next += 4; // no next page
}

// Both come from one file, unless the EXIF holds only an orientation, which is written anyway. `exif` has the output's
// byte order.
static void find_sources(const ip_metadata *metadata, const ip_directory *layout, ip_directory *original,
                         ip_directory *exif) {
    if (metadata->remarks_format != IP_FORMAT_TIFF ||
        !ip_directory_of_page(metadata->remarks, metadata->page_at, original))
        *original = (ip_directory){.count = 0};
    const ip_directory *copied = layout->count ? layout : original;
    bool big_endian = copied->count ? copied->big_endian : metadata->page_is_big_endian;
    if (!ip_directory_first(metadata->exif, exif) ||
        ((copied->count || metadata->page_at) && exif->big_endian != big_endian))
        *exif = (ip_directory){.block = big_endian ? IP_LITERAL("MM\0*\0\0\0\0") : IP_LITERAL("II*\0\0\0\0\0"),
                               .big_endian = big_endian};
}

static bool write_file(ip_shape shape, const ip_tiff_strips *pixels, const ip_metadata *metadata, ip_arena *arena,
                       ip_encoded *file, ip_error *error) {
    enum { SMALL_VALUES_ROOM = 128 };
    ip_directory original, exif;
    find_sources(metadata, &pixels->source, &original, &exif);
    size_t most_fields = OWN_FIELDS + (size_t)original.count;
    size_t room = exif.block.size + metadata->icc.size + metadata->xmp.size + 8 * (size_t)pixels->count +
                  room_for_remarks(&original, metadata->has_placement) + most_fields * IP_TIFF_ENTRY_SIZE +
                  room_for_layout(&pixels->source) + SMALL_VALUES_ROOM;
    if (room + pixels->data.size > UINT32_MAX)
        return ip_fail_input(error, "the output is over TIFF's limit of 4 GiB; PNG holds it");
    head front = {.start = ip_arena_take_zeroed(arena, room),
                  .big_endian = exif.big_endian,
                  .fields = ip_arena_take(arena, most_fields * sizeof(field))};
    if (!front.start || !front.fields)
        return ip_fail_memory(error);
    ip_bytes start = {exif.block.data, pixels->source.count && exif.count ? exif.entries_at - 2 : exif.block.size};
    front.next = ip_put_bytes(front.start, start) + start.size % 2;
    if (pixels->source.count)
        copy_layout(&front, &pixels->source);
    else
        add_layout(&front, shape, pixels);
    add_remarks(&front, &original, metadata);
    add_metadata(&front, metadata);
    adopt_exif_fields(&front, &exif);
    finish_directory(&front, pixels);
    file->head = (ip_bytes){front.start, (size_t)(front.next - front.start)};
    file->body = pixels->data;
    return true;
}

bool ip_tiff_encode(const ip_image *image, const ip_metadata *metadata, const ip_encode_options *options,
                    ip_arena *arena, ip_encoded *file, ip_error *error) {
    ip_tiff_strips pixels;
    ip_directory original, exif;
    find_sources(metadata, &(ip_directory){.count = 0}, &original, &exif);
    return ip_tiff_compress(image, metadata, options->optimize, exif.big_endian, arena, &pixels, error) &&
           write_file(image->shape, &pixels, metadata, arena, file, error);
}

static bool wants_everything(void *user, ip_offered_entry *offered) {
    (void)user, (void)offered;
    return true;
}

// The original had one first directory, so here the new one must take the place of the EXIF block's own.
bool ip_tiff_repack(const ip_original *original, const ip_metadata *metadata, const ip_encode_options *options,
                    ip_arena *arena, ip_encoded *file, ip_error *error) {
    (void)options;
    if (ip_original_moves(original))
        return true;
    ip_tiff_strips pixels;
    const ip_page *page = original->header->page;
    ip_directory first;
    ip_directory_copy exif = {.wants = wants_everything, .first_comes_last = true};
    if (!ip_tiff_take_strips(original->file, page ? page->tiff : (ip_tiff_page){0}, arena, &pixels, error) ||
        (ip_directory_first(metadata->exif, &first) && !ip_copy_directories(&first, arena, &exif, error)))
        return false;
    ip_metadata rearranged = *metadata;
    rearranged.exif = exif.block;
    return !pixels.count || write_file(original->shape, &pixels, &rearranged, arena, file, error);
}
