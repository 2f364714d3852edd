#include "codec/metadata/directory.h"

uint32_t ip_directory_get(const ip_directory *directory, size_t offset, size_t size) {
    const uint8_t *at = directory->block.data + offset;
    if (size == 1)
        return *at;
    if (size == 2)
        return directory->big_endian ? ip_get_be16(at) : ip_get_le16(at);
    return directory->big_endian ? ip_get_be32(at) : ip_get_le32(at);
}

uint8_t *ip_directory_put(bool big_endian, uint8_t *at, size_t size, uint32_t value) {
    for (size_t i = 0; i < size; i++)
        at[big_endian ? size - 1 - i : i] = (uint8_t)(value >> 8 * i);
    return at + size;
}

uint8_t *ip_directory_put_entry(bool big_endian, uint8_t *at, const ip_entry *entry) {
    at = ip_directory_put(big_endian, at, 2, entry->tag);
    at = ip_directory_put(big_endian, at, 2, entry->type);
    return ip_directory_put(big_endian, at, 4, entry->count);
}

// Of up to 8 bytes.
static uint64_t get_wide(const ip_directory *directory, size_t offset, size_t size) {
    if (size <= 4)
        return ip_directory_get(directory, offset, size);
    uint64_t first = ip_directory_get(directory, offset, 4), second = ip_directory_get(directory, offset + 4, 4);
    return directory->big_endian ? first << 32 | second : second << 32 | first;
}

// Of an offset, of an entry's count, and of the value that an entry can hold itself.
static size_t field_size(const ip_directory *directory) {
    return directory->is_big ? 8 : 4;
}

static size_t entry_at(const ip_directory *directory, int index) {
    return directory->entries_at + (size_t)index * (4 + 2 * field_size(directory));
}

bool ip_directory_at(const ip_directory *other, uint64_t offset, ip_directory *directory) {
    size_t count_size = other->is_big ? 8 : 2;
    if (offset < IP_TIFF_HEADER_SIZE || !ip_bytes_hold(other->block, offset, count_size))
        return false;
    uint64_t count = get_wide(other, offset, count_size);
    *directory = (ip_directory){other->block, other->big_endian, offset + count_size, (uint16_t)count, other->is_big};
    return count <= UINT16_MAX && ip_directory_link_at(directory) <= directory->block.size;
}

bool ip_directory_first(ip_bytes block, ip_directory *directory) {
    return ip_directory_first_of_file(block, directory) && !directory->is_big;
}

bool ip_directory_first_of_file(ip_bytes file, ip_directory *directory) {
    enum { CLASSIC = 42, BIG = 43 };
    ip_directory header = {.block = file, .big_endian = ip_bytes_match(file, 0, IP_LITERAL("MM"))};
    if (file.size < IP_TIFF_HEADER_SIZE || (!header.big_endian && !ip_bytes_match(file, 0, IP_LITERAL("II"))))
        return false;
    uint32_t version = ip_directory_get(&header, 2, 2);
    header.is_big = version == BIG;
    size_t size = field_size(&header);
    return (header.is_big || version == CLASSIC) && file.size >= 2 * size &&
           ip_directory_at(&header, get_wide(&header, size, size), directory);
}

bool ip_directory_of_page(ip_bytes file, uint64_t offset, ip_directory *directory) {
    if (!ip_directory_first_of_file(file, directory) || (offset && !ip_directory_at(directory, offset, directory)))
        return false;
    directory->is_page = offset;
    return true;
}

size_t ip_directory_offset(const ip_directory *directory) {
    return directory->entries_at - (directory->is_big ? 8 : 2);
}

bool ip_directory_child(const ip_directory *parent, uint32_t tag, ip_directory *directory) {
    ip_entry entry;
    return ip_directory_find(parent, tag, &entry) && ip_entry_is_integers(&entry) &&
           ip_directory_at(parent, ip_entry_integer(parent, &entry, 0), directory);
}

size_t ip_directory_link_at(const ip_directory *directory) {
    return entry_at(directory, directory->count);
}

uint64_t ip_directory_link(const ip_directory *directory) {
    size_t at = ip_directory_link_at(directory), size = field_size(directory);
    return ip_bytes_hold(directory->block, at, size) ? get_wide(directory, at, size) : 0;
}

bool ip_directory_entry(const ip_directory *directory, int index, ip_entry *entry) {
    static const uint8_t TYPE_SIZES[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8};
    enum { UTF8_TEXT = 129 }; // since EXIF 3.0
    size_t at = entry_at(directory, index), size = field_size(directory);
    uint64_t count = get_wide(directory, at + 4, size);
    entry->tag = ip_directory_get(directory, at, 2);
    entry->type = ip_directory_get(directory, at + 2, 2);
    entry->count = (uint32_t)count;
    size_t type_size = entry->type < IP_COUNT_OF(TYPE_SIZES) ? TYPE_SIZES[entry->type] : entry->type == UTF8_TEXT;
    entry->value_size = type_size * entry->count;
    entry->value_at = entry->value_size <= size ? at + 4 + size : get_wide(directory, at + 4 + size, size);
    return type_size && count <= UINT32_MAX && ip_bytes_hold(directory->block, entry->value_at, entry->value_size);
}

bool ip_directory_find(const ip_directory *directory, uint32_t tag, ip_entry *entry) {
    for (int index = 0; index < directory->count; index++)
        if (ip_directory_get(directory, entry_at(directory, index), 2) == tag &&
            ip_directory_entry(directory, index, entry))
            return true;
    return false;
}

bool ip_entry_is_integers(const ip_entry *entry) {
    return entry->count > 0 &&
           (entry->type == IP_TIFF_BYTE || entry->type == IP_TIFF_SHORT || entry->type == IP_TIFF_LONG ||
            entry->type == IP_TIFF_DIRECTORY || entry->type == IP_TIFF_LONG8 || entry->type == IP_TIFF_DIRECTORY8);
}

uint64_t ip_entry_integer(const ip_directory *directory, const ip_entry *entry, size_t index) {
    size_t size = entry->value_size / entry->count;
    return get_wide(directory, entry->value_at + index * size, size);
}

bool ip_directory_integer(const ip_directory *directory, uint32_t tag, uint32_t *value) {
    ip_entry entry;
    if (!ip_directory_find(directory, tag, &entry) || !ip_entry_is_integers(&entry))
        return false;
    *value = (uint32_t)ip_entry_integer(directory, &entry, 0);
    return true;
}

bool ip_directory_fractions(const ip_directory *directory, uint32_t tag, size_t count, double *values) {
    ip_entry entry;
    if (!ip_directory_find(directory, tag, &entry) || entry.type != IP_TIFF_RATIONAL || entry.count < count)
        return false;
    for (size_t i = 0; i < count; i++) {
        uint32_t denominator = ip_directory_get(directory, entry.value_at + 8 * i + 4, 4);
        if (denominator == 0)
            return false;
        values[i] = (double)ip_directory_get(directory, entry.value_at + 8 * i, 4) / denominator;
    }
    return true;
}

ip_bytes ip_directory_bytes(const ip_directory *directory, uint32_t tag) {
    ip_entry entry;
    if (!ip_directory_find(directory, tag, &entry))
        return (ip_bytes){0};
    return (ip_bytes){directory->block.data + entry.value_at, entry.value_size};
}
