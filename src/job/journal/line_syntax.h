// What line_format.c and line_parse.c must agree on.
#pragma once

#include "core/geometry.h"

#include <libdeflate.h>

enum { CHECKSUM_DIGITS = 8, BODY_START = CHECKSUM_DIGITS + 1, GEOMETRY_WORDS = sizeof(ip_geometry) / sizeof(uint64_t) };

// By ip_record_type.
static const char *const type_names[] = {"start",    "wrote",     "writing", "in-place", "stacked", "cut",   "end",
                                         "original", "compacted", "dropped", "archive",  "packed",  "failed"};
#define PAGES_WORD " pages"
static const char hex_digits[] = "0123456789abcdef";

static inline void write_checksum(char *digits, const char *body, size_t length) {
    uint32_t checksum = libdeflate_crc32(0, body, length);
    for (int i = CHECKSUM_DIGITS; i-- > 0; checksum >>= 4)
        digits[i] = hex_digits[checksum & 15];
}
