#include "codec/png/chunks.h"

#include <libdeflate.h>

bool ip_png_next_chunk(ip_bytes file, size_t *offset, ip_png_chunk *chunk) {
    size_t left = file.size - *offset;
    if (left < IP_PNG_CHUNK_OVERHEAD)
        return false;
    const uint8_t *start = file.data + *offset;
    size_t size = ip_png_number(start);
    if (size > left - IP_PNG_CHUNK_OVERHEAD)
        return false;
    *chunk = (ip_png_chunk){start + 4, {start + IP_PNG_CHUNK_HEAD, size}};
    *offset += size + IP_PNG_CHUNK_OVERHEAD;
    return true;
}

bool ip_png_checksum_holds(ip_png_chunk chunk) {
    uint32_t stated = ip_png_number(chunk.content.data + chunk.content.size);
    return libdeflate_crc32(0, chunk.type, 4 + chunk.content.size) == stated;
}

uint8_t *ip_png_seal_chunk(uint8_t *chunk, const char *type, size_t content_size) {
    ip_png_put_number(chunk, (uint32_t)content_size);
    for (int i = 0; i < 4; i++)
        chunk[4 + i] = (uint8_t)type[i];
    uint8_t *checksum = chunk + IP_PNG_CHUNK_HEAD + content_size;
    ip_png_put_number(checksum, libdeflate_crc32(0, chunk + 4, 4 + content_size));
    return checksum + 4;
}

// 0 for a pair that the format does not allow.
static int samples_of(int color_type, int depth) {
    bool whole_bytes = depth == 8 || depth == 16, packed = depth == 1 || depth == 2 || depth == 4;
    switch (color_type) {
    case IP_PNG_GRAY:
        return whole_bytes || packed ? 1 : 0;
    case IP_PNG_PALETTE:
        return depth == 8 || packed ? 1 : 0;
    case IP_PNG_GRAY_ALPHA:
        return whole_bytes ? 2 : 0;
    case IP_PNG_RGB:
        return whole_bytes ? 3 : 0;
    case IP_PNG_RGBA:
        return whole_bytes ? 4 : 0;
    default:
        return 0;
    }
}

bool ip_png_read_ihdr(ip_bytes file, ip_png_ihdr *ihdr, ip_error *error) {
    if (memcmp(file.data, IP_PNG_SIGNATURE, ip_min_size(file.size, IP_PNG_SIGNATURE_BYTES)) != 0)
        return ip_fail(error, IP_ERROR_INPUT, "PNG is damaged: its signature is wrong, as after a transfer as text");
    size_t offset = IP_PNG_SIGNATURE_BYTES;
    ip_png_chunk chunk;
    if (file.size < offset || !ip_png_next_chunk(file, &offset, &chunk))
        return ip_fail(error, IP_ERROR_INPUT, "PNG is truncated: the file ends inside its header");
    if (ip_png_chunk_is(chunk, "CgBI"))
        return ip_fail(error, IP_ERROR_INPUT, "this is Apple's CgBI variant of PNG, which imgpipe does not read");
    if (!ip_png_chunk_is(chunk, "IHDR") || chunk.content.size != IP_PNG_IHDR_BYTES)
        return ip_fail(error, IP_ERROR_INPUT, "PNG is damaged: it does not start with a header chunk");
    if (!ip_png_checksum_holds(chunk))
        return ip_fail(error, IP_ERROR_INPUT, "PNG is damaged: the header's checksum is wrong");

    const uint8_t *field = chunk.content.data;
    *ihdr = (ip_png_ihdr){.width = ip_png_number(field),
                          .height = ip_png_number(field + 4),
                          .depth = field[8],
                          .color_type = field[9],
                          .samples = samples_of(field[9], field[8]),
                          .interlaced = field[12] == 1};
    if (!ihdr->samples)
        return ip_fail(error, IP_ERROR_INPUT, "PNG is damaged: there is no colour type %d with %d bits a sample",
                       ihdr->color_type, ihdr->depth);
    if (field[10] != 0 || field[11] != 0 || field[12] > 1)
        return ip_fail(error, IP_ERROR_INPUT, "PNG is damaged: unknown compression, filter or interlace method");
    return true;
}
