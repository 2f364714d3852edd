// Writing what stands around the image data: the header and metadata before it, IEND after.
#include "codec/palette.h"
#include "codec/png/chunks.h"
#include "codec/png/png.h"

#include <libdeflate.h>

enum { FIXED_PARTS = 256, PALETTE_ROOM = 4 * IP_PALETTE_SIZE + 2 * IP_PNG_CHUNK_OVERHEAD, PROFILE_LEVEL = 3 };

// Each string's own terminator is the last field: the compression method, and the translated keyword.
static const char profile_prefix[] = "ICC profile\0";
static const char xmp_prefix[] = IP_PNG_XMP_KEYWORD "\0\0\0\0";

static uint8_t *put_ihdr(uint8_t *chunk, ip_shape shape, bool has_palette) {
    uint8_t *field = memset(chunk + IP_PNG_CHUNK_HEAD, 0, IP_PNG_IHDR_BYTES);
    ip_png_put_number(field, (uint32_t)shape.width);
    ip_png_put_number(field + 4, (uint32_t)shape.height);
    field[8] = 8;
    field[9] = (uint8_t)(has_palette ? IP_PNG_PALETTE : ip_png_color_type(shape.channels));
    return ip_png_seal_chunk(chunk, "IHDR", IP_PNG_IHDR_BYTES);
}

// 0 for a density that PNG cannot hold.
static uint32_t per_metre(double dpi) {
    double rounded = dpi / IP_PNG_METRES_PER_INCH + 0.5;
    return rounded >= 1 && rounded <= IP_PNG_LARGEST_NUMBER ? (uint32_t)rounded : 0;
}

static uint8_t *put_density(uint8_t *chunk, const ip_metadata *metadata) {
    uint32_t across = per_metre(metadata->dpi_x), down = per_metre(metadata->dpi_y);
    if (!across || !down)
        return chunk;
    uint8_t *field = chunk + IP_PNG_CHUNK_HEAD;
    ip_png_put_number(field, across);
    ip_png_put_number(field + 4, down);
    field[8] = 1;
    return ip_png_seal_chunk(chunk, "pHYs", IP_PNG_PHYS_BYTES);
}

static uint8_t *put_plain(uint8_t *chunk, const char *type, const char *prefix, size_t prefix_size, ip_bytes content) {
    if (!content.size)
        return chunk;
    memcpy(mempcpy(chunk + IP_PNG_CHUNK_HEAD, prefix, prefix_size), content.data, content.size);
    return ip_png_seal_chunk(chunk, type, prefix_size + content.size);
}

static size_t remarks_room(const ip_metadata *metadata) {
    size_t room = 0, offset = 0;
    for (ip_png_chunk chunk;
         metadata->remarks_format == IP_FORMAT_PNG && ip_png_next_chunk(metadata->remarks, &offset, &chunk);)
        room += ip_png_is_remark(chunk) ? chunk.content.size + IP_PNG_CHUNK_OVERHEAD : 0;
    return room;
}

static uint8_t *put_palette(uint8_t *at, const ip_palette *palette) {
    at = put_plain(at, "PLTE", "", 0, (ip_bytes){(const uint8_t *)palette->colors, 3 * (size_t)palette->count});
    return put_plain(at, "tRNS", "", 0, (ip_bytes){palette->alphas, (size_t)palette->alpha_count});
}

// What states the colours must stand before a palette, and a background after it.
static uint8_t *put_remarks(uint8_t *at, const ip_metadata *metadata, bool after_palette) {
    size_t offset = 0;
    for (ip_png_chunk chunk;
         metadata->remarks_format == IP_FORMAT_PNG && ip_png_next_chunk(metadata->remarks, &offset, &chunk);)
        if (ip_png_is_remark(chunk) && after_palette == (metadata->palette && ip_png_chunk_is(chunk, "bKGD")))
            at = mempcpy(at, chunk.content.data - IP_PNG_CHUNK_HEAD, chunk.content.size + IP_PNG_CHUNK_OVERHEAD);
    return at;
}

static size_t profile_room(ip_bytes profile) {
    return profile.size ? libdeflate_zlib_compress_bound(NULL, profile.size) : 0;
}

// NULL when memory runs out.
static uint8_t *put_profile(uint8_t *chunk, ip_bytes profile) {
    if (!profile.size)
        return chunk;
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(PROFILE_LEVEL);
    if (!deflater)
        return NULL;
    uint8_t *packed = mempcpy(chunk + IP_PNG_CHUNK_HEAD, profile_prefix, sizeof profile_prefix);
    size_t size = libdeflate_zlib_compress(deflater, profile.data, profile.size, packed, profile_room(profile));
    libdeflate_free_compressor(deflater);
    return ip_png_seal_chunk(chunk, "iCCP", sizeof profile_prefix + size);
}

bool ip_png_frame(ip_shape shape, const ip_metadata *metadata, ip_arena *arena, ip_encoded *file, ip_error *error) {
    static const uint8_t iend[IP_PNG_CHUNK_OVERHEAD] = {0, 0, 0, 0, 'I', 'E', 'N', 'D', 0xAE, 0x42, 0x60, 0x82};
    size_t room = FIXED_PARTS + PALETTE_ROOM + profile_room(metadata->icc) + metadata->exif.size + metadata->xmp.size +
                  remarks_room(metadata);
    if (room > IP_PNG_LARGEST_NUMBER)
        return ip_fail(error, IP_ERROR_INPUT, "the metadata is over PNG's limit of 2 GiB");
    uint8_t *head = ip_arena_take(arena, room);
    if (!head)
        return ip_fail_memory(error);
    uint8_t *end = put_ihdr(mempcpy(head, IP_PNG_SIGNATURE, IP_PNG_SIGNATURE_BYTES), shape, metadata->palette);
    end = put_profile(end, metadata->icc);
    if (!end)
        return ip_fail_memory(error);
    end = put_density(end, metadata);
    end = put_plain(end, "eXIf", "", 0, metadata->exif);
    end = put_plain(end, "iTXt", xmp_prefix, sizeof xmp_prefix, metadata->xmp);
    end = put_remarks(end, metadata, false);
    if (metadata->palette)
        end = put_remarks(put_palette(end, metadata->palette), metadata, true);
    file->head = (ip_bytes){head, (size_t)(end - head)};
    file->tail = (ip_bytes){iend, sizeof iend};
    return true;
}
