#include "codec/jpeg/head.h"
#include "codec/formats.h"
#include "codec/jpeg/segments.h"
#include "codec/jpeg/standard_tables.h"
#include "codec/metadata/photoshop.h"

#include <math.h>

enum {
    SEGMENT_ROOM = 40, // for a marker, a length and the longest prefix
    TABLES_ROOM = 704, // three DQT of 69 bytes, SOF of 19, four DHT of 432 in all, SOS of 14
};

static uint8_t *start_segment(uint8_t *at, int marker, size_t payload_size) {
    return ip_put_be16(ip_put_be16(at, 0xff00U | (uint32_t)marker), (uint32_t)payload_size + 2);
}

static uint8_t *put_jfif(uint8_t *at, const ip_metadata *metadata) {
    enum { SIZE = 14, VERSION = 0x0101 };
    bool has_dpi = metadata->dpi_x > 0 && metadata->dpi_y > 0;
    at = ip_put_be16(ip_put_bytes(start_segment(at, IP_MARKER_APP0, SIZE), IP_JFIF_PREFIX), VERSION);
    *at++ = has_dpi; // the unit: inches, or none for a bare aspect ratio
    double x = has_dpi ? metadata->dpi_x : fmax(metadata->aspect_x, 1);
    double y = has_dpi ? metadata->dpi_y : fmax(metadata->aspect_y, 1);
    double shrink = fmin(UINT16_MAX / fmax(x, y), 1);
    at = ip_put_be16(ip_put_be16(at, (uint32_t)lround(x * shrink)), (uint32_t)lround(y * shrink));
    return ip_put_be16(at, 0); // no thumbnail
}

static uint8_t *put_app1(uint8_t *at, ip_bytes prefix, ip_bytes block) {
    if (block.size == 0)
        return at;
    return ip_put_bytes(ip_put_bytes(start_segment(at, IP_MARKER_APP1, prefix.size + block.size), prefix), block);
}

static size_t icc_piece_size(void) {
    return IP_JPEG_MAX_PAYLOAD - IP_ICC_PREFIX.size - 2;
}

static uint8_t *put_icc(uint8_t *at, ip_bytes profile) {
    size_t count = ip_divide_up(profile.size, icc_piece_size());
    for (size_t number = 1; number <= count; number++) {
        ip_bytes piece = {profile.data, ip_min_size(profile.size, icc_piece_size())};
        at = ip_put_bytes(start_segment(at, IP_MARKER_APP2, IP_ICC_PREFIX.size + 2 + piece.size), IP_ICC_PREFIX);
        *at++ = (uint8_t)number;
        *at++ = (uint8_t)count;
        at = ip_put_bytes(at, piece);
        profile = ip_bytes_from(profile, piece.size);
    }
    return at;
}

static uint8_t *put_remarks(uint8_t *at, ip_bytes remarks, const ip_metadata *metadata) {
    for (ip_segment segment; remarks.size && ip_jpeg_next_segment(&remarks, &segment);) {
        if (ip_jpeg_kind_of(segment) != IP_SEGMENT_REMARK)
            continue;
        uint8_t *payload = start_segment(at, segment.marker, segment.payload.size);
        at = ip_put_bytes(payload, segment.payload);
        if (segment.marker == IP_MARKER_APP13)
            ip_restate_photoshop(payload, segment.payload.size, metadata);
    }
    return at;
}

static bool check_fits(const char *kind, ip_bytes block, size_t most, const char *policy, ip_error *error) {
    return block.size <= most ||
           ip_fail_input(error, "the %s of %zu bytes is over JPEG's limit of %zu; --metadata %s leaves it out", kind,
                         block.size, most, policy);
}

// Leaves TABLES_ROOM bytes of room after `head`, and returns where they start.
static uint8_t *start_head(ip_shape shape, const ip_metadata *metadata, ip_arena *arena, ip_bytes *head,
                           ip_error *error) {
    if (shape.width > IP_JPEG_MAX_SIDE || shape.height > IP_JPEG_MAX_SIDE) {
        ip_set_error(error, IP_ERROR_INPUT, "%dx%d is over JPEG's limit of %d pixels a side; PNG and TIFF hold it",
                     shape.width, shape.height, IP_JPEG_MAX_SIDE);
        return NULL;
    }
    if (!check_fits("EXIF data", metadata->exif, IP_JPEG_MAX_PAYLOAD - IP_EXIF_PREFIX.size, "color", error) ||
        !check_fits("XMP data", metadata->xmp, IP_JPEG_MAX_PAYLOAD - IP_XMP_PREFIX.size, "color", error) ||
        !check_fits("ICC profile", metadata->icc, IP_JPEG_MAX_ICC_PIECES * icc_piece_size(), "none", error))
        return NULL;
    size_t segments = 3 + ip_divide_up(metadata->icc.size, icc_piece_size());
    ip_bytes remarks = metadata->remarks_format == IP_FORMAT_JPEG ? metadata->remarks : (ip_bytes){0};
    size_t blocks = metadata->exif.size + metadata->xmp.size + metadata->icc.size + remarks.size;
    uint8_t *start = ip_arena_take(arena, blocks + segments * SEGMENT_ROOM + TABLES_ROOM);
    if (!start) {
        (void)ip_fail_memory(error);
        return NULL;
    }
    uint8_t *at = put_jfif(ip_put_be16(start, 0xff00 | IP_MARKER_SOI), metadata);
    at = put_app1(at, IP_EXIF_PREFIX, metadata->exif);
    at = put_app1(at, IP_XMP_PREFIX, metadata->xmp);
    at = put_icc(put_remarks(at, remarks, metadata), metadata->icc);
    *head = (ip_bytes){start, (size_t)(at - start)};
    return at;
}

bool ip_jpeg_write_metadata(ip_shape shape, const ip_metadata *metadata, ip_arena *arena, ip_bytes *head,
                            ip_error *error) {
    return start_head(shape, metadata, arena, head, error) != NULL;
}

static uint8_t *put_quantisers(uint8_t *at, int table, const uint16_t *steps) {
    at = start_segment(at, IP_MARKER_DQT, 1 + IP_JPEG_BLOCK_AREA);
    *at++ = (uint8_t)table;
    for (int k = 0; k < IP_JPEG_BLOCK_AREA; k++)
        *at++ = (uint8_t)steps[k];
    return at;
}

static uint8_t *put_frame_header(uint8_t *at, ip_shape shape, const ip_jpeg_coding *coding) {
    at = start_segment(at, IP_MARKER_SOF0, 6 + 3 * (size_t)shape.channels);
    *at++ = 8; // bits a sample
    at = ip_put_be16(ip_put_be16(at, (uint32_t)shape.height), (uint32_t)shape.width);
    *at++ = (uint8_t)shape.channels;
    for (int component = 0; component < shape.channels; component++) {
        *at++ = (uint8_t)(component + 1);
        *at++ = (uint8_t)(component == 0 ? coding->across << 4 | coding->down : 0x11);
        *at++ = (uint8_t)ip_min(component, coding->table_count - 1);
    }
    return at;
}

static ip_bytes definition_of(const ip_jpeg_fitted_table *table) {
    ip_bytes definition = {(const uint8_t *)table, sizeof table->counts};
    for (size_t i = 0; i < sizeof table->counts; i++)
        definition.size += table->counts[i];
    return definition;
}

static uint8_t *put_huffman(uint8_t *at, const ip_jpeg_fitted_codes *fitted, bool chroma, bool ac) {
    ip_bytes table = fitted ? definition_of(&fitted->of[chroma][ac]) : ip_jpeg_standard_huffman(chroma, ac);
    at = start_segment(at, IP_MARKER_DHT, 1 + table.size);
    *at++ = (uint8_t)(ac << 4 | chroma);
    return ip_put_bytes(at, table);
}

static uint8_t *put_scan_header(uint8_t *at, int components) {
    at = start_segment(at, IP_MARKER_SOS, 4 + 2 * (size_t)components);
    *at++ = (uint8_t)components;
    for (int component = 0; component < components; component++) {
        *at++ = (uint8_t)(component + 1);
        *at++ = component == 0 ? 0x00 : 0x11; // its DC and AC tables
    }
    return ip_put_bytes(at, IP_LITERAL("\0\x3f\0")); // coefficients 0 to 63, in full
}

bool ip_jpeg_write_head(ip_shape shape, const ip_metadata *metadata, const ip_jpeg_coding *coding,
                        const ip_jpeg_fitted_codes *fitted, ip_arena *arena, ip_bytes *head, ip_error *error) {
    uint8_t *at = start_head(shape, metadata, arena, head, error);
    if (!at)
        return false;
    for (int table = 0; table < coding->table_count; table++)
        at = put_quantisers(at, table, coding->steps[table]);
    at = put_frame_header(at, shape, coding);
    for (int chroma = 0; chroma < (shape.channels == 1 ? 1 : 2); chroma++)
        at = put_huffman(put_huffman(at, fitted, chroma, false), fitted, chroma, true);
    head->size = (size_t)(put_scan_header(at, shape.channels) - head->data);
    return true;
}
