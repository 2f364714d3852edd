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

bool ip_directory_at(const ip_directory *other, uint32_t offset, ip_directory *directory) {
    if (offset < IP_TIFF_HEADER_SIZE || !ip_bytes_hold(other->block, offset, 2))
        return false;
    *directory =
        (ip_directory){other->block, other->big_endian, (size_t)offset + 2, (int)ip_directory_get(other, offset, 2)};
    return ip_directory_link_at(directory) <= directory->block.size;
}

bool ip_directory_first(ip_bytes block, ip_directory *directory) {
    ip_directory header = {.block = block, .big_endian = ip_bytes_match(block, 0, IP_LITERAL("MM\0*"))};
    return block.size >= IP_TIFF_HEADER_SIZE && (header.big_endian || ip_bytes_match(block, 0, IP_LITERAL("II*\0"))) &&
           ip_directory_at(&header, ip_directory_get(&header, 4, 4), directory);
}

bool ip_directory_child(const ip_directory *parent, uint32_t tag, ip_directory *directory) {
    uint32_t offset = 0;
    return ip_directory_integer(parent, tag, &offset) && ip_directory_at(parent, offset, directory);
}

size_t ip_directory_link_at(const ip_directory *directory) {
    return directory->entries_at + (size_t)directory->count * IP_TIFF_ENTRY_SIZE;
}

bool ip_directory_entry(const ip_directory *directory, int index, ip_entry *entry) {
    static const uint8_t TYPE_SIZES[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4};
    enum { UTF8_TEXT = 129 }; // since EXIF 3.0
    size_t at = directory->entries_at + (size_t)index * IP_TIFF_ENTRY_SIZE;
    entry->tag = ip_directory_get(directory, at, 2);
    entry->type = ip_directory_get(directory, at + 2, 2);
    entry->count = ip_directory_get(directory, at + 4, 4);
    size_t type_size = entry->type < IP_COUNT_OF(TYPE_SIZES) ? TYPE_SIZES[entry->type] : entry->type == UTF8_TEXT;
    entry->value_size = type_size * entry->count;
    entry->value_at = entry->value_size <= IP_TIFF_INLINE_SIZE ? at + 8 : ip_directory_get(directory, at + 8, 4);
    return type_size && ip_bytes_hold(directory->block, entry->value_at, entry->value_size);
}

bool ip_directory_find(const ip_directory *directory, uint32_t tag, ip_entry *entry) {
    for (int index = 0; index < directory->count; index++)
        if (ip_directory_entry(directory, index, entry) && entry->tag == tag)
            return true;
    return false;
}

bool ip_directory_integer(const ip_directory *directory, uint32_t tag, uint32_t *value) {
    ip_entry entry;
    if (!ip_directory_find(directory, tag, &entry) || entry.count == 0)
        return false;
    if (entry.type != IP_TIFF_BYTE && entry.type != IP_TIFF_SHORT && entry.type != IP_TIFF_LONG &&
        entry.type != IP_TIFF_DIRECTORY)
        return false;
    *value = ip_directory_get(directory, entry.value_at, entry.value_size / entry.count);
    return true;
}
