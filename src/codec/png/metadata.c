// Reading iCCP, pHYs, eXIf and the XMP in iTXt.
#include "codec/formats.h"
#include "codec/png/chunks.h"

#include <libdeflate.h>
#include <stdlib.h>

enum { INFLATED_LIMIT = 64 << 20 };

static ip_bytes after(ip_bytes bytes, size_t count) {
    count = ip_min_size(count, bytes.size);
    return (ip_bytes){bytes.data + count, bytes.size - count};
}

static ip_bytes after_string(ip_bytes bytes) {
    return after(bytes, strnlen((const char *)bytes.data, bytes.size) + 1);
}

// A damaged stream leaves `kept` as it is. Text that nobody keeps counts against the limit too, with `kept` NULL.
static bool inflate_metadata(ip_png_chunk chunk, ip_bytes packed, size_t *inflated, ip_arena *arena, ip_bytes *kept,
                             ip_error *error) {
    size_t room = ip_min_size(INFLATED_LIMIT - *inflated, packed.size * IP_PNG_BEST_RATIO), size = 0;
    uint8_t *scratch = malloc(room + 1);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool ok = (scratch && inflater) || ip_fail_memory(error);
    if (ok) {
        enum libdeflate_result result =
            libdeflate_zlib_decompress(inflater, packed.data, packed.size, scratch, room, &size);
        // A damaged stream may have filled the room before it failed, and many of them would add up to minutes.
        *inflated += result == LIBDEFLATE_SUCCESS ? size : room;
        if (result == LIBDEFLATE_INSUFFICIENT_SPACE && *inflated == INFLATED_LIMIT) {
            ok = ip_fail(error, IP_ERROR_INPUT, "PNG's %.4s chunk inflates past the limit of %d MiB of metadata",
                         (const char *)chunk.type, INFLATED_LIMIT >> 20);
        } else if (result == LIBDEFLATE_SUCCESS && kept) {
            *kept = (ip_bytes){ip_arena_copy(arena, scratch, size), size};
            ok = kept->data || ip_fail_memory(error);
        }
    }
    libdeflate_free_decompressor(inflater);
    free(scratch);
    return ok;
}

// A keyword, a compression flag and method, a language, a translated keyword, and the text.
static bool read_international_text(ip_png_chunk chunk, size_t *inflated, ip_arena *arena, ip_metadata *metadata,
                                    ip_error *error) {
    bool is_xmp = chunk.content.size >= sizeof IP_PNG_XMP_KEYWORD &&
                  memcmp(chunk.content.data, IP_PNG_XMP_KEYWORD, sizeof IP_PNG_XMP_KEYWORD) == 0;
    ip_bytes flags = after_string(chunk.content);
    ip_bytes text = after_string(after_string(after(flags, 2)));
    if (text.size && flags.data[0])
        return inflate_metadata(chunk, text, inflated, arena, is_xmp ? &metadata->xmp : NULL, error);
    if (is_xmp)
        metadata->xmp = text;
    return true;
}

static void read_density(ip_bytes content, ip_metadata *metadata) {
    bool per_metre = content.size == IP_PNG_PHYS_BYTES && content.data[8] == 1;
    if (per_metre) {
        metadata->dpi_x = ip_png_number(content.data) * IP_PNG_METRES_PER_INCH;
        metadata->dpi_y = ip_png_number(content.data + 4) * IP_PNG_METRES_PER_INCH;
    }
}

static bool is_sound(ip_png_chunk chunk, const char *type) {
    return ip_png_chunk_is(chunk, type) && ip_png_checksum_holds(chunk);
}

// ImageMagick's copy of the EXIF data would bring the old orientation back.
bool ip_png_is_remark(ip_png_chunk chunk) {
    return (is_sound(chunk, "tEXt") || is_sound(chunk, "zTXt") || is_sound(chunk, "iTXt")) &&
           !ip_bytes_match(chunk.content, 0, IP_LITERAL(IP_PNG_XMP_KEYWORD)) &&
           !ip_bytes_match(chunk.content, 0, IP_LITERAL("Raw profile type exif")) &&
           !ip_bytes_match(chunk.content, 0, IP_LITERAL("Raw profile type APP1"));
}

bool ip_png_read_metadata(ip_png_chunk chunk, size_t *inflated, ip_arena *arena, ip_metadata *metadata,
                          ip_error *error) {
    if (ip_png_is_remark(chunk))
        ip_add_remark(metadata, IP_FORMAT_PNG, chunk.type - 4, chunk.content.data + chunk.content.size + 4);
    if (is_sound(chunk, "iCCP") || is_sound(chunk, "zTXt")) {
        ip_bytes *kept = ip_png_chunk_is(chunk, "iCCP") ? &metadata->icc : NULL;
        return inflate_metadata(chunk, after(after_string(chunk.content), 1), inflated, arena, kept, error);
    }
    if (is_sound(chunk, "iTXt"))
        return read_international_text(chunk, inflated, arena, metadata, error);
    if (is_sound(chunk, "pHYs"))
        read_density(chunk.content, metadata);
    if (is_sound(chunk, "eXIf")) {
        // Some writers leave JPEG's marker name in front.
        bool named = chunk.content.size >= 6 && memcmp(chunk.content.data, "Exif\0", 6) == 0;
        metadata->exif = after(chunk.content, named ? 6 : 0);
    }
    return true;
}
