// Writing what stands around the image data: the header and metadata before it, IEND after.
#include "codec/png/frame.h"

#include "codec/palette.h"
#include "codec/png/png.h"

#include <libdeflate.h>

enum { FIXED_PARTS = 256, QUICK_LEVEL = 3, HARD_LEVEL = 12 };

// Each string's own terminator is the last field: the compression method, and the translated keyword.
static const char profile_prefix[] = "ICC profile\0";
static const char xmp_prefix[] = IP_PNG_XMP_KEYWORD "\0\0\0\0";
static const char packed_xmp_prefix[] = IP_PNG_XMP_KEYWORD "\0\1\0\0";

static uint8_t *put_ihdr(uint8_t *chunk, ip_png_ihdr ihdr) {
    uint8_t *field = memset(chunk + IP_PNG_CHUNK_HEAD, 0, IP_PNG_IHDR_BYTES);
    ip_png_put_number(field, ihdr.width);
    ip_png_put_number(field + 4, ihdr.height);
    field[8] = (uint8_t)ihdr.depth;
    field[9] = (uint8_t)ihdr.color_type;
    field[12] = ihdr.interlaced;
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

ip_bytes ip_png_find_chunk(ip_bytes chunks, const char *type) {
    size_t offset = 0;
    for (ip_png_chunk chunk; ip_png_next_chunk(chunks, &offset, &chunk);)
        if (ip_png_chunk_is(chunk, type) && ip_png_checksum_holds(chunk))
            return chunk.content;
    return (ip_bytes){0};
}

// What states the colours must stand before a palette, and a background after it.
static uint8_t *put_remarks(uint8_t *at, const ip_png_storage *storage, const ip_metadata *metadata,
                            bool after_palette) {
    size_t offset = 0;
    for (ip_png_chunk chunk;
         metadata->remarks_format == IP_FORMAT_PNG && ip_png_next_chunk(metadata->remarks, &offset, &chunk);) {
        bool is_background = ip_png_chunk_is(chunk, "bKGD");
        if (!ip_png_is_remark(chunk) || after_palette != (storage->colors.size && is_background))
            continue;
        at = is_background && storage->background.size
                 ? put_plain(at, "bKGD", "", 0, storage->background)
                 : mempcpy(at, chunk.content.data - IP_PNG_CHUNK_HEAD, chunk.content.size + IP_PNG_CHUNK_OVERHEAD);
    }
    return at;
}

static size_t packed_room(ip_bytes content) {
    return content.size ? libdeflate_zlib_compress_bound(NULL, content.size) : 0;
}

// NULL when memory runs out.
static uint8_t *put_packed(uint8_t *chunk, const char *type, const char *prefix, size_t prefix_size, ip_bytes content,
                           int level) {
    if (!content.size)
        return chunk;
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(level);
    if (!deflater)
        return NULL;
    uint8_t *packed = mempcpy(chunk + IP_PNG_CHUNK_HEAD, prefix, prefix_size);
    size_t size = libdeflate_zlib_compress(deflater, content.data, content.size, packed, packed_room(content));
    libdeflate_free_compressor(deflater);
    return ip_png_seal_chunk(chunk, type, prefix_size + size);
}

static uint8_t *put_profile(uint8_t *chunk, const ip_png_storage *storage, ip_bytes profile) {
    uint8_t *end = put_packed(chunk, "iCCP", profile_prefix, sizeof profile_prefix, profile,
                              storage->packs_hard ? HARD_LEVEL : QUICK_LEVEL);
    return end && storage->profile.size && storage->profile.size + IP_PNG_CHUNK_OVERHEAD < (size_t)(end - chunk)
               ? put_plain(chunk, "iCCP", "", 0, storage->profile)
               : end;
}

static uint8_t *put_xmp(uint8_t *chunk, const ip_png_storage *storage, ip_bytes xmp) {
    return storage->packs_xmp ? put_packed(chunk, "iTXt", packed_xmp_prefix, sizeof packed_xmp_prefix, xmp, HARD_LEVEL)
                              : put_plain(chunk, "iTXt", xmp_prefix, sizeof xmp_prefix, xmp);
}

bool ip_png_frame_stored(const ip_png_storage *storage, const ip_metadata *metadata, ip_arena *arena, ip_encoded *file,
                         ip_error *error) {
    static const uint8_t iend[IP_PNG_CHUNK_OVERHEAD] = {0, 0, 0, 0, 'I', 'E', 'N', 'D', 0xAE, 0x42, 0x60, 0x82};
    size_t room = FIXED_PARTS + storage->colors.size + storage->transparency.size + storage->background.size +
                  packed_room(metadata->icc) + metadata->exif.size + packed_room(metadata->xmp) +
                  remarks_room(metadata);
    if (room > IP_PNG_LARGEST_NUMBER)
        return ip_fail(error, IP_ERROR_INPUT, "the metadata is over PNG's limit of 2 GiB");
    uint8_t *head = ip_arena_take(arena, room);
    if (!head)
        return ip_fail_memory(error);
    uint8_t *end = put_ihdr(mempcpy(head, IP_PNG_SIGNATURE, IP_PNG_SIGNATURE_BYTES), storage->ihdr);
    end = put_profile(end, storage, metadata->icc);
    if (end)
        end = put_xmp(put_plain(put_density(end, metadata), "eXIf", "", 0, metadata->exif), storage, metadata->xmp);
    if (!end)
        return ip_fail_memory(error);
    end = put_remarks(end, storage, metadata, false);
    end = put_plain(end, "PLTE", "", 0, storage->colors);
    end = put_plain(end, "tRNS", "", 0, storage->transparency);
    end = put_remarks(end, storage, metadata, true);
    file->head = (ip_bytes){head, (size_t)(end - head)};
    file->tail = (ip_bytes){iend, sizeof iend};
    return true;
}

ip_png_storage ip_png_storage_of(ip_shape shape, int channels, int bits, const ip_palette *palette) {
    ip_png_storage storage = {.ihdr = {.width = (uint32_t)shape.width,
                                       .height = (uint32_t)shape.height,
                                       .depth = bits,
                                       .color_type = palette ? IP_PNG_PALETTE : ip_png_color_type(channels)}};
    if (palette) {
        storage.colors = (ip_bytes){(const uint8_t *)palette->colors, 3 * (size_t)palette->count};
        storage.transparency = (ip_bytes){palette->alphas, (size_t)palette->alpha_count};
    }
    return storage;
}

bool ip_png_frame(ip_shape shape, const ip_metadata *metadata, ip_arena *arena, ip_encoded *file, ip_error *error) {
    ip_png_storage storage =
        ip_png_storage_of(shape, shape.channels, 8 * ip_sample_bytes(shape.sample), metadata->palette);
    return ip_png_frame_stored(&storage, metadata, arena, file, error);
}
