#include "codec/png/metadata.h"

#include "codec/formats.h"
#include "codec/metadata/color.h"
#include "codec/metadata/color_space.h"
#include "codec/metadata/exif.h"

#include <libdeflate.h>
#include <stdlib.h>

enum { INFLATED_LIMIT = 64 << 20 };

static const char DAMAGED_CHUNK[] = "a damaged chunk";

typedef enum text_kind { PLAIN_TEXT, XMP_PACKET, EXIF_IN_HEX, XMP_IN_HEX, ICC_IN_HEX } text_kind;

static text_kind kind_of_text(ip_png_chunk chunk) {
    static const struct {
        const char *keyword;
        text_kind kind;
    } KNOWN[] = {
        {IP_PNG_XMP_KEYWORD, XMP_PACKET},         {IP_PNG_RAW_PROFILE "exif", EXIF_IN_HEX},
        {IP_PNG_RAW_PROFILE "APP1", EXIF_IN_HEX}, {IP_PNG_RAW_PROFILE "xmp", XMP_IN_HEX},
        {IP_PNG_RAW_PROFILE "icc", ICC_IN_HEX},   {IP_PNG_RAW_PROFILE "icm", ICC_IN_HEX},
    };
    for (size_t i = 0; i < IP_COUNT_OF(KNOWN); i++)
        if (ip_png_has_keyword(chunk, KNOWN[i].keyword))
            return KNOWN[i].kind;
    return PLAIN_TEXT;
}

// Pixels that are finer or coarser than any DPI are a calibration.
static bool is_calibration(ip_bytes density) {
    if (density.size != IP_PNG_PHYS_BYTES || density.data[8] != 1)
        return false;
    double x = ip_png_number(density.data) * IP_PNG_METRES_PER_INCH;
    double y = ip_png_number(density.data + 4) * IP_PNG_METRES_PER_INCH;
    return x > IP_MAX_DPI || y > IP_MAX_DPI;
}

ip_png_role ip_png_role_of(ip_png_chunk chunk) {
    static const char *const TYPES[] = {
        [IP_PNG_STORES] = "tRNS acTL fcTL fdAT sBIT hIST sPLT iDOT ",
        [IP_PNG_IS_READ] = "iCCP eXIf exIf pHYs orNT ",
        [IP_PNG_COLORS] = "gAMA cHRM sRGB cICP mDCV mDCv cLLI cLLi ",
        [IP_PNG_BACKGROUND] = "bKGD ",
        [IP_PNG_REMARKS] = "tIME pCAL ",
        [IP_PNG_PLACES] = "oFFs sCAL sTER npTc npOl npLb ",
        [IP_PNG_CANVAS] = "vpAg caNv ",
        [IP_PNG_GAIN_MAP] = "gmAP gdAT ",
    };
    enum { SAFE_TO_COPY = 0x20 };
    if (!ip_png_is_remark(chunk))
        return IP_PNG_STORES;
    if (ip_png_is_text(chunk))
        return kind_of_text(chunk) == PLAIN_TEXT ? IP_PNG_REMARKS : IP_PNG_IS_READ;
    if (ip_png_chunk_is(chunk, "pHYs") && is_calibration(chunk.content))
        return IP_PNG_PLACES;
    for (size_t role = 0; role < IP_COUNT_OF(TYPES); role++)
        for (const char *type = TYPES[role]; *type; type += sizeof "tEXt")
            if (ip_png_chunk_is(chunk, type))
                return (ip_png_role)role;
    return chunk.type[3] & SAFE_TO_COPY ? IP_PNG_REMARKS : IP_PNG_IS_LOST;
}

static ip_bytes after(ip_bytes bytes, size_t count) {
    count = ip_min_size(count, bytes.size);
    return (ip_bytes){bytes.data + count, bytes.size - count};
}

static ip_bytes after_string(ip_bytes bytes) {
    return after(bytes, strnlen((const char *)bytes.data, bytes.size) + 1);
}

// A damaged stream leaves `kept` as it is. Text that nobody keeps counts against the limit too, with `kept` NULL.
static bool inflate_metadata(ip_png_chunk chunk, ip_bytes packed, ip_png_findings *found, ip_bytes *kept,
                             ip_error *error) {
    size_t *inflated = &found->inflated;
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
            *kept = (ip_bytes){ip_arena_copy(found->arena, scratch, size), size};
            ok = kept->data || ip_fail_memory(error);
        } else if (kept) {
            found->header->metadata.uncarried = DAMAGED_CHUNK;
        }
    }
    libdeflate_free_decompressor(inflater);
    free(scratch);
    return ok;
}

// After the keyword, zTXt has a method of compression. iTXt has a flag, a method, a language and a translated keyword.
static bool unpack_text(ip_png_chunk chunk, ip_png_findings *found, ip_bytes *kept, ip_error *error) {
    ip_bytes text = after_string(chunk.content);
    bool is_packed = ip_png_chunk_is(chunk, "zTXt");
    if (is_packed) {
        text = after(text, 1);
    } else if (ip_png_chunk_is(chunk, "iTXt")) {
        is_packed = text.size && text.data[0];
        text = after_string(after_string(after(text, 2)));
    }
    if (is_packed && text.size)
        return inflate_metadata(chunk, text, found, kept, error);
    if (kept)
        *kept = text;
    return true;
}

static int hex_digit(uint8_t byte) {
    int letter = (byte | 0x20) - 'a';
    return byte >= '0' && byte <= '9' ? byte - '0' : letter >= 0 && letter < 6 ? letter + 10 : -1;
}

// A line with a name and one with a size come before the digits, and all may follow an empty line.
static bool decode_hex(ip_bytes text, ip_png_findings *found, ip_bytes *block, ip_error *error) {
    for (int line = 0; line < 2; line++)
        text = after(text, ip_bytes_find(text, ip_min_size(1, text.size), IP_LITERAL("\n")));
    uint8_t *bytes = ip_arena_take_zeroed(found->arena, text.size / 2 + 1);
    if (!bytes)
        return ip_fail_memory(error);
    size_t digits = 0;
    for (size_t i = 0; i < text.size; i++) {
        int digit = hex_digit(text.data[i]);
        if (digit >= 0) {
            bytes[digits / 2] = (uint8_t)(bytes[digits / 2] << 4 | digit);
            digits++;
        }
    }
    if (digits == 0 || digits % 2)
        found->header->metadata.uncarried = DAMAGED_CHUNK;
    *block = (ip_bytes){bytes, digits / 2};
    return true;
}

bool ip_png_unpack_text(ip_png_chunk chunk, ip_png_findings *found, ip_bytes *text, ip_error *error) {
    bool is_in_hex = ip_bytes_match(chunk.content, 0, IP_LITERAL(IP_PNG_RAW_PROFILE));
    return unpack_text(chunk, found, text, error) &&
           (!is_in_hex || !text->size || decode_hex(*text, found, text, error));
}

static bool read_text(ip_png_chunk chunk, ip_png_findings *found, ip_error *error) {
    ip_metadata *metadata = &found->header->metadata;
    ip_bytes *const places[] = {[XMP_PACKET] = &metadata->xmp,
                                [EXIF_IN_HEX] = &found->exif_as_text,
                                [XMP_IN_HEX] = &found->xmp_as_text,
                                [ICC_IN_HEX] = &found->icc_as_text};
    text_kind kind = kind_of_text(chunk);
    if (kind == PLAIN_TEXT)
        return unpack_text(chunk, found, NULL, error);
    ip_bytes block = {0};
    if (!ip_png_unpack_text(chunk, found, &block, error))
        return false;
    ip_take_block(metadata, places[kind], block);
    return true;
}

static bool read_profile(ip_png_chunk chunk, ip_png_findings *found, ip_error *error) {
    ip_bytes profile = {0};
    if (!inflate_metadata(chunk, after(after_string(chunk.content), 1), found, &profile, error))
        return false;
    ip_take_block(&found->header->metadata, &found->header->metadata.icc, profile);
    return true;
}

static void read_density(ip_bytes content, ip_metadata *metadata) {
    if (content.size != IP_PNG_PHYS_BYTES)
        return;
    metadata->aspect_x = ip_png_number(content.data);
    metadata->aspect_y = ip_png_number(content.data + 4);
    if (content.data[8] == 1) {
        metadata->dpi_x = metadata->aspect_x * IP_PNG_METRES_PER_INCH;
        metadata->dpi_y = metadata->aspect_y * IP_PNG_METRES_PER_INCH;
    }
}

static void read_plain_chunk(ip_png_chunk chunk, ip_png_findings *found) {
    enum { MATRIX_AT = 2 };
    ip_metadata *metadata = &found->header->metadata;
    ip_bytes content = chunk.content;
    if (ip_png_chunk_is(chunk, "pHYs"))
        read_density(content, metadata);
    else if (ip_png_chunk_is(chunk, "eXIf") || ip_png_chunk_is(chunk, "exIf"))
        ip_take_block(metadata, &metadata->exif, ip_exif_without_prefix(content));
    else if (ip_png_chunk_is(chunk, "orNT") && content.size == 1)
        found->orientation = content;
    else if (ip_png_chunk_is(chunk, "cICP") && content.size == 4 && content.data[MATRIX_AT] == 0)
        found->coded = content;
    else if (ip_png_chunk_is(chunk, "gAMA") && content.size == 4 && ip_png_number(content.data))
        found->gamma = content;
    else if (ip_png_chunk_is(chunk, "cHRM") && content.size == 32)
        found->chromaticities = content;
    found->says_srgb |= ip_png_chunk_is(chunk, "sRGB");
}

bool ip_png_read_metadata(ip_png_chunk chunk, ip_png_findings *found, ip_error *error) {
    ip_metadata *metadata = &found->header->metadata;
    ip_png_role role = ip_png_role_of(chunk);
    if (role == IP_PNG_GAIN_MAP)
        found->header->notes |= IP_NOTE_GAIN_MAP;
    if (role == IP_PNG_STORES || role == IP_PNG_GAIN_MAP)
        return true;
    if (role == IP_PNG_IS_LOST || !ip_png_checksum_holds(chunk)) {
        metadata->uncarried = role == IP_PNG_IS_LOST ? "a chunk that is marked as unsafe to copy" : DAMAGED_CHUNK;
        return true;
    }
    found->has_any_to_carry |= role != IP_PNG_IS_READ;
    metadata->has_remarks |= role == IP_PNG_REMARKS && !ip_png_chunk_is(chunk, "tIME");
    metadata->has_placement |= role == IP_PNG_PLACES;
    if (ip_png_is_text(chunk))
        return read_text(chunk, found, error);
    if (ip_png_chunk_is(chunk, "iCCP"))
        return read_profile(chunk, found, error);
    read_plain_chunk(chunk, found);
    return true;
}

// The standard's order is cICP, iCCP, sRGB, and then gAMA with cHRM.
static bool settle_colors(const ip_png_findings *found, ip_error *error) {
    const double one = 100000;
    ip_header *header = found->header;
    int profile_channels = ip_profile_channels(header->metadata.icc);
    bool has_profile = header->metadata.icc.size &&
                       (profile_channels == 0 || profile_channels == ip_color_channels(header->shape.channels));
    bool has_numbers = found->says_srgb || found->gamma.size || found->chromaticities.size;
    if (!found->coded.size && (has_profile || !has_numbers))
        return true;
    ip_color_space space;
    ip_color_space_srgb(&space);
    if (found->coded.size) {
        ip_color_space_coded(&space, found->coded.data[0], found->coded.data[1]);
        space.narrow_range = found->coded.data[3] == 0;
    } else if (!found->says_srgb) {
        if (found->gamma.size)
            ip_color_space_set_power(&space, one / ip_png_number(found->gamma.data));
        for (size_t i = 0; i < found->chromaticities.size / 4; i++) // white comes first
            space.points[(i / 2 + IP_WHITE) % 4][i % 2] = ip_png_number(found->chromaticities.data + 4 * i) / one;
    }
    return ip_header_set_colors(header, &space, found->arena, error);
}

bool ip_png_finish_metadata(const ip_png_findings *found, ip_bytes chunks, ip_error *error) {
    ip_metadata *metadata = &found->header->metadata;
    ip_take_block(metadata, &metadata->exif, ip_exif_without_prefix(found->exif_as_text));
    ip_take_block(metadata, &metadata->xmp, found->xmp_as_text);
    ip_take_block(metadata, &metadata->icc, found->icc_as_text);
    if (found->orientation.size && !metadata->exif.size && found->orientation.data[0] <= 8)
        metadata->orientation = ip_max(found->orientation.data[0], 1);
    if (found->has_any_to_carry)
        metadata->remarks = chunks;
    return settle_colors(found, error);
}
