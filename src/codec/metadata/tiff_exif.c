// A TIFF file mixes its EXIF with the tags that store its pixels. This copies the EXIF part into a block of its own.
#include "codec/metadata/exif.h"
#include "codec/metadata/tiff_tags.h"

// The first directory, EXIF's and, below that, the one for interoperability.
enum { DEEPEST = 2 };
enum { TAG_MAKER_NOTE = 37500 };

typedef struct block_writer {
    uint8_t *block; // NULL while the size is being measured
    size_t size;
    bool left_out;
} block_writer;

static bool points_to_directory(uint32_t tag) {
    return tag == IP_TAG_EXIF_DIRECTORY || tag == IP_TAG_GPS_DIRECTORY || tag == IP_TAG_INTEROPERABILITY_DIRECTORY;
}

// Tags must rise, as the standard asks, which also keeps a directory from being copied over and over.
static bool next_entry(block_writer *writer, const ip_directory *directory, int depth, int *index, ip_entry *entry) {
    int64_t last_tag = *index ? (int64_t)entry->tag : -1;
    while (*index < directory->count) {
        bool is_sound = ip_directory_entry(directory, (*index)++, entry);
        if (depth == 0 && ip_tiff_role_of(directory, entry, is_sound) != IP_TAG_DESCRIBES)
            continue;
        if (is_sound && entry->tag > last_tag &&
            (points_to_directory(entry->tag) ? depth < DEEPEST : ip_tiff_has_plain_values(entry)))
            return true;
        writer->left_out = true;
    }
    return false;
}

static size_t reserve(block_writer *writer, size_t size) {
    size_t at = writer->size;
    writer->size += ip_round_up(size, 2);
    return at;
}

static void put_number(block_writer *writer, const ip_directory *source, size_t at, size_t size, size_t value) {
    if (writer->block)
        ip_directory_put(source->big_endian, writer->block + at, size, (uint32_t)value);
}

// Counts the entries with an offset. 0 unless the directory and all that it points to lie within `note`.
static int count_offsets_within(const ip_directory *directory, const ip_entry *note) {
    size_t end = note->value_at + note->value_size;
    int offsets = 0;
    for (int index = 0; index < directory->count; index++) {
        ip_entry entry;
        if (!ip_directory_entry(directory, index, &entry) || entry.value_at < note->value_at ||
            entry.value_at + entry.value_size > end)
            return 0;
        offsets += entry.value_size > IP_TIFF_INLINE_SIZE;
    }
    return ip_directory_link_at(directory) <= end ? offsets : 0;
}

// Many makers' notes are a directory, behind a name or not, whose offsets count from the start of the file.
static void relocate_maker_note(block_writer *writer, const ip_directory *source, const ip_entry *note, size_t new_at) {
    enum { LONGEST_NAME = 14, FOOTER_SIZE = 8 };
    ip_directory classic = {.block = source->block, .big_endian = source->big_endian}, own;
    size_t name_size = 0;
    while (name_size <= LONGEST_NAME &&
           !(ip_directory_at(&classic, note->value_at + name_size, &own) && count_offsets_within(&own, note)))
        name_size += 2;
    if (name_size > LONGEST_NAME)
        return;
    size_t shift = new_at - note->value_at; // which may wrap round
    for (int index = 0; index < own.count; index++) {
        ip_entry entry;
        if (ip_directory_entry(&own, index, &entry) && entry.value_size > IP_TIFF_INLINE_SIZE)
            put_number(writer, source, own.entries_at + (size_t)index * IP_TIFF_ENTRY_SIZE + 8 + shift, 4,
                       entry.value_at + shift);
    }
    // Canon ends its note with the place where it stood.
    size_t footer_at = note->value_at + note->value_size - FOOTER_SIZE;
    if (ip_bytes_match(source->block, footer_at, (ip_bytes){source->block.data, 2}) &&
        ip_directory_get(source, footer_at + 4, 4) == note->value_at)
        put_number(writer, source, footer_at + 4 + shift, 4, new_at);
}

static void copy_value(block_writer *writer, const ip_directory *source, const ip_entry *entry, size_t field_at) {
    size_t at = field_at;
    if (entry->value_size > IP_TIFF_INLINE_SIZE) {
        at = reserve(writer, entry->value_size);
        put_number(writer, source, field_at, 4, at);
    }
    if (!writer->block)
        return;
    memcpy(writer->block + at, source->block.data + entry->value_at, entry->value_size);
    if (entry->tag == TAG_MAKER_NOTE)
        relocate_maker_note(writer, source, entry, at);
}

// Returns the number of entries copied. NOLINTNEXTLINE(misc-no-recursion): no deeper than DEEPEST
static size_t copy_directory(block_writer *writer, const ip_directory *source, int depth) {
    ip_entry entry;
    size_t count = 0;
    for (int index = 0; next_entry(writer, source, depth, &index, &entry);)
        count++;
    size_t at = reserve(writer, 2 + count * IP_TIFF_ENTRY_SIZE + 4);
    put_number(writer, source, at, 2, count);
    at += 2;
    for (int index = 0; next_entry(writer, source, depth, &index, &entry); at += IP_TIFF_ENTRY_SIZE) {
        ip_entry copy = entry;
        if (points_to_directory(entry.tag)) {
            ip_directory child;
            if (!ip_directory_child(source, entry.tag, &child)) {
                child = (ip_directory){.big_endian = source->big_endian};
                writer->left_out = true;
            }
            copy = (ip_entry){.tag = entry.tag, .type = IP_TIFF_LONG, .count = 1};
            put_number(writer, source, at + 8, 4, writer->size);
            copy_directory(writer, &child, depth + 1);
        } else {
            copy_value(writer, source, &entry, at + 8);
        }
        if (writer->block)
            ip_directory_put_entry(source->big_endian, writer->block + at, &copy);
    }
    return count;
}

bool ip_exif_from_tiff(const ip_directory *first, ip_arena *arena, ip_metadata *metadata, ip_error *error) {
    block_writer measured = {.size = IP_TIFF_HEADER_SIZE};
    size_t count = copy_directory(&measured, first, 0);
    if (measured.left_out)
        metadata->uncarried = "tags that cannot be read";
    if (count == 0)
        return true;
    if (measured.size > IP_MAX_METADATA)
        return ip_fail(error, IP_ERROR_INPUT, "the TIFF's tags are over the limit of %d MiB for metadata",
                       IP_MAX_METADATA >> 20);
    block_writer writer = {.block = ip_arena_take_zeroed(arena, measured.size), .size = IP_TIFF_HEADER_SIZE};
    if (!writer.block)
        return ip_fail_memory(error);
    ip_put_bytes(writer.block, first->big_endian ? IP_LITERAL("MM\0*") : IP_LITERAL("II*\0"));
    put_number(&writer, first, 4, 4, IP_TIFF_HEADER_SIZE);
    copy_directory(&writer, first, 0);
    metadata->exif = (ip_bytes){writer.block, writer.size};
    return true;
}
