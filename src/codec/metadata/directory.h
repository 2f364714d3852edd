// TIFF's directories of tagged values, which EXIF and JPEG's multi-picture index use too. Nothing is trusted: what
// these functions return lies inside the block.
#pragma once

#include "codec/bytes.h"
#include "codec/metadata/tag_numbers.h"

enum { IP_TIFF_HEADER_SIZE = 8, IP_TIFF_ENTRY_SIZE = 12, IP_TIFF_INLINE_SIZE = 4 };

typedef enum ip_tiff_type {
    IP_TIFF_BYTE = 1,
    IP_TIFF_TEXT = 2,
    IP_TIFF_SHORT = 3,
    IP_TIFF_LONG = 4,
    IP_TIFF_RATIONAL = 5,
    IP_TIFF_UNDEFINED = 7,
    IP_TIFF_DIRECTORY = 13,
    IP_TIFF_LONG8 = 16,
    IP_TIFF_DIRECTORY8 = 18,
} ip_tiff_type;

typedef struct ip_directory {
    ip_bytes block; // from the TIFF header on; offsets count from there
    bool big_endian;
    size_t entries_at;
    int count;
    bool is_big;  // BigTIFF, whose counts and offsets have 64 bits
    bool is_page; // one of a TIFF's several, which are read together
} ip_directory;

typedef struct ip_entry {
    uint32_t tag, type, count;
    size_t value_at, value_size;
} ip_entry;

// False when the header is wrong, or the entries do not lie inside the block.
bool ip_directory_first(ip_bytes block, ip_directory *directory);
bool ip_directory_first_of_file(ip_bytes file, ip_directory *directory); // takes BigTIFF too
// That of the page at `offset`, or for 0 the first.
bool ip_directory_of_page(ip_bytes file, uint64_t offset, ip_directory *directory);
bool ip_directory_at(const ip_directory *other, uint64_t offset, ip_directory *directory);
// The one that `tag` points to.
bool ip_directory_child(const ip_directory *parent, uint32_t tag, ip_directory *directory);

size_t ip_directory_offset(const ip_directory *directory);

static inline bool ip_tag_points_to_directory(uint32_t tag) {
    return tag == IP_TAG_EXIF_DIRECTORY || tag == IP_TAG_GPS_DIRECTORY || tag == IP_TAG_INTEROPERABILITY_DIRECTORY;
}

// Where the offset of the next directory stands; it may lie outside the block.
size_t ip_directory_link_at(const ip_directory *directory);
// That offset; 0 when there is none.
uint64_t ip_directory_link(const ip_directory *directory);

// False when the type is unknown or the value lies outside the block. The tag is set even then.
bool ip_directory_entry(const ip_directory *directory, int index, ip_entry *entry);
bool ip_directory_find(const ip_directory *directory, uint32_t tag, ip_entry *entry);
// The tag's first value, when that is an unsigned integer.
bool ip_directory_integer(const ip_directory *directory, uint32_t tag, uint32_t *value);

// Whether the entry holds unsigned integers, and one of them.
bool ip_entry_is_integers(const ip_entry *entry);
uint64_t ip_entry_integer(const ip_directory *directory, const ip_entry *entry, size_t index);
// The first `count` values of a tag of fractions. False when it has fewer, or a denominator of 0.
bool ip_directory_fractions(const ip_directory *directory, uint32_t tag, size_t count, double *values);
// The value as it is stored; empty without the tag.
ip_bytes ip_directory_bytes(const ip_directory *directory, uint32_t tag);

// An integer of 1, 2 or 4 bytes.
uint32_t ip_directory_get(const ip_directory *directory, size_t offset, size_t size);
uint8_t *ip_directory_put(bool big_endian, uint8_t *at, size_t size, uint32_t value);
// Writes an entry's tag, type and count; its four bytes of value or offset come next.
uint8_t *ip_directory_put_entry(bool big_endian, uint8_t *at, const ip_entry *entry);
