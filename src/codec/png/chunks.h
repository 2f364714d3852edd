// Walking the chunks of a PNG file in memory.
#pragma once

#include "codec/codec.h"
#include "codec/png/format.h"

#include <string.h>

IP_BEGIN_C

typedef struct ip_png_chunk {
    const uint8_t *type;
    ip_bytes content;
} ip_png_chunk;

typedef struct ip_png_ihdr {
    uint32_t width, height;
    int depth, color_type;
    int samples; // a pixel, as stored
    bool interlaced;
} ip_png_ihdr;

// Checks the signature and the first chunk. The others start at IP_PNG_AFTER_IHDR.
bool ip_png_read_ihdr(ip_bytes file, ip_png_ihdr *ihdr, ip_error *error);

// Moves `offset` past the chunk there. False when the file ends first.
bool ip_png_next_chunk(ip_bytes file, size_t *offset, ip_png_chunk *chunk);

bool ip_png_checksum_holds(ip_png_chunk chunk);

// Puts the length, type and CRC around content that stands at `chunk` + IP_PNG_CHUNK_HEAD. Returns the chunk's end.
uint8_t *ip_png_seal_chunk(uint8_t *chunk, const char *type, size_t content_size);

static inline bool ip_png_chunk_is(ip_png_chunk chunk, const char *type) {
    return memcmp(chunk.type, type, 4) == 0;
}

// Any chunk that a decoder can do without.
static inline bool ip_png_is_remark(ip_png_chunk chunk) {
    return chunk.type[0] & 0x20;
}

IP_END_C
