// What the PNG targets share.
#pragma once

#include "codec/png/chunks.h"
#include "codec/png/png.h"

// A copy of the input with right CRCs, since hardly a mutation would get past them. False when its header is refused.
static inline bool read_png_input(const uint8_t *data, size_t size, ip_arena *arena, ip_bytes *file,
                                  ip_header *header) {
    if (size < IP_PNG_AFTER_IHDR)
        return false;
    uint8_t *copy = ip_arena_copy(arena, data, size);
    *file = (ip_bytes){copy, size};
    ip_png_chunk chunk;
    for (size_t start = IP_PNG_SIGNATURE_BYTES, end = start; ip_png_next_chunk(*file, &end, &chunk); start = end)
        ip_png_seal_chunk(copy + start, (const char *)chunk.type, chunk.content.size);
    ip_error error;
    return ip_png_read_header(*file, &(ip_decode_options){.max_pixels = 1 << 16, .keep_depth = true}, arena, header,
                              &error);
}
