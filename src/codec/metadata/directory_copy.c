#include "codec/metadata/directory_copy.h"

#include "codec/codec.h"
#include "codec/metadata/tiff_tags.h"
#include "core/text.h"

#include <stdlib.h>

// The first directory, EXIF's and, below that, the one for interoperability.
enum { DEEPEST = 2 };

typedef struct block_writer {
    ip_directory_copy *copy;
    ip_arena *arena;
    ip_text block;
    bool is_too_large;
} block_writer;

static bool has_failed(const block_writer *writer) {
    return writer->block.failed || writer->is_too_large;
}

// Returns where the bytes start.
static size_t append(block_writer *writer, ip_bytes bytes) {
    size_t at = writer->block.length;
    writer->is_too_large |= at + bytes.size > IP_MAX_METADATA;
    if (!has_failed(writer)) {
        ip_text_add_bytes(&writer->block, bytes.data, bytes.size);
        ip_text_add_bytes(&writer->block, "", bytes.size % 2);
    }
    return at;
}

static void put_number(block_writer *writer, const ip_directory *source, size_t at, size_t size, size_t value) {
    if (!has_failed(writer))
        ip_directory_put(source->big_endian, (uint8_t *)writer->block.data + at, size, (uint32_t)value);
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
void ip_relocate_maker_note(const ip_directory *source, const ip_entry *note, uint8_t *moved, size_t new_at) {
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
            ip_directory_put(source->big_endian,
                             moved + (own.entries_at - note->value_at) + (size_t)index * IP_TIFF_ENTRY_SIZE + 8, 4,
                             (uint32_t)(entry.value_at + shift));
    }
    // Canon ends its note with the place where it stood.
    size_t footer_at = note->value_at + note->value_size - FOOTER_SIZE;
    if (ip_bytes_match(source->block, footer_at, (ip_bytes){source->block.data, 2}) &&
        ip_directory_get(source, footer_at + 4, 4) == note->value_at)
        ip_directory_put(source->big_endian, moved + note->value_size - 4, 4, (uint32_t)new_at);
}

// A key is a tag above the index of its entry.
static int by_key(const void *a, const void *b) {
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

// By rising tags, as the standard asks. Each is offered once, which also keeps a directory from being copied over and
// over. Returns their number.
static size_t choose(block_writer *writer, const ip_directory *source, uint32_t parent, int depth, uint32_t *keys,
                     ip_offered_entry *chosen) {
    ip_entry entry;
    for (int index = 0; index < source->count; index++) {
        ip_directory_entry(source, index, &entry);
        keys[index] = entry.tag << 16 | (uint32_t)index;
    }
    qsort(keys, (size_t)source->count, sizeof *keys, by_key);
    size_t count = 0, offered_bytes = 0;
    for (int i = 0; i < source->count && !writer->is_too_large; i++) {
        bool is_sound = ip_directory_entry(source, (int)(keys[i] & UINT16_MAX), &entry);
        if (i && keys[i - 1] >> 16 == entry.tag) {
            writer->copy->left_out |= count && chosen[count - 1].entry.tag == entry.tag;
            continue;
        }
        ip_bytes value = is_sound ? (ip_bytes){source->block.data + entry.value_at, entry.value_size} : (ip_bytes){0};
        chosen[count] = (ip_offered_entry){source, parent, is_sound, entry, value};
        if (!writer->copy->wants(writer->copy->user, &chosen[count]))
            continue;
        bool fits =
            is_sound && (ip_tag_points_to_directory(entry.tag) ? depth < DEEPEST : ip_tiff_has_plain_values(&entry));
        writer->copy->left_out |= !fits;
        count += fits;
        offered_bytes += fits ? value.size : 0;
        writer->is_too_large |= offered_bytes > IP_MAX_METADATA;
    }
    return count;
}

static void append_entry(block_writer *writer, const ip_offered_entry *chosen) {
    uint8_t bytes[IP_TIFF_ENTRY_SIZE] = {0};
    ip_entry link = {.tag = chosen->entry.tag, .type = IP_TIFF_LONG, .count = 1};
    bool is_link = ip_tag_points_to_directory(link.tag);
    uint8_t *field = ip_directory_put_entry(chosen->directory->big_endian, bytes, is_link ? &link : &chosen->entry);
    if (chosen->value.size <= IP_TIFF_INLINE_SIZE)
        ip_put_bytes(field, chosen->value);
    append(writer, (ip_bytes){bytes, sizeof bytes});
}

// Returns where it starts.
static size_t append_directory(block_writer *writer, const ip_directory *source, const ip_offered_entry *chosen,
                               size_t count) {
    size_t start = append(writer, IP_LITERAL("\0\0"));
    put_number(writer, source, start, 2, count);
    for (size_t i = 0; i < count; i++)
        append_entry(writer, &chosen[i]);
    append(writer, IP_LITERAL("\0\0\0\0")); // no directory follows
    return start;
}

// Returns the number of entries copied. NOLINTNEXTLINE(misc-no-recursion): no deeper than DEEPEST
static size_t copy_directory(block_writer *writer, const ip_directory *source, uint32_t parent, int depth) {
    uint32_t *keys = ip_arena_take(writer->arena, (size_t)source->count * sizeof *keys);
    size_t *offsets = ip_arena_take_zeroed(writer->arena, (size_t)source->count * sizeof *offsets);
    ip_offered_entry *chosen = ip_arena_take(writer->arena, (size_t)source->count * sizeof *chosen);
    if (!keys || !offsets || !chosen) {
        writer->block.failed = true;
        return 0;
    }
    size_t count = choose(writer, source, parent, depth, keys, chosen);
    bool comes_last = depth == 0 && writer->copy->first_comes_last;
    size_t start = comes_last ? 0 : append_directory(writer, source, chosen, count);
    for (size_t i = 0; i < count; i++) {
        const ip_entry *entry = &chosen[i].entry;
        if (ip_tag_points_to_directory(entry->tag)) {
            ip_directory child;
            if (!ip_directory_child(source, entry->tag, &child)) {
                child = (ip_directory){.big_endian = source->big_endian};
                writer->copy->left_out = true;
            }
            offsets[i] = writer->block.length;
            copy_directory(writer, &child, entry->tag, depth + 1);
        } else if (chosen[i].value.size > IP_TIFF_INLINE_SIZE) {
            offsets[i] = append(writer, chosen[i].value);
            if (entry->tag == IP_TAG_MAKER_NOTE && !has_failed(writer))
                ip_relocate_maker_note(source, entry, (uint8_t *)writer->block.data + offsets[i], offsets[i]);
        }
    }
    if (comes_last) {
        start = append_directory(writer, source, chosen, count);
        put_number(writer, source, 4, 4, start);
    }
    for (size_t i = 0; i < count; i++)
        if (offsets[i])
            put_number(writer, source, start + 2 + i * IP_TIFF_ENTRY_SIZE + 8, 4, offsets[i]);
    return count;
}

bool ip_copy_directories(const ip_directory *first, ip_arena *arena, ip_directory_copy *copy, ip_error *error) {
    block_writer writer = {copy, arena};
    append(&writer, first->big_endian ? IP_LITERAL("MM\0*\0\0\0\x08") : IP_LITERAL("II*\0\x08\0\0\0"));
    size_t size = copy_directory(&writer, first, 0, 0) ? writer.block.length : 0;
    bool is_whole = !has_failed(&writer), out_of_memory = writer.block.failed;
    copy->block = is_whole && size ? (ip_bytes){ip_arena_copy(arena, writer.block.data, size), size} : (ip_bytes){0};
    ip_text_free(&writer.block);
    if (out_of_memory || (copy->block.size && !copy->block.data))
        return ip_fail_memory(error);
    return is_whole || ip_fail(error, IP_ERROR_INPUT, "the TIFF's tags are over the limit of %d MiB for metadata",
                               IP_MAX_METADATA >> 20);
}
