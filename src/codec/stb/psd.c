// The flattened picture that ends a Photoshop file.
#include "codec/stb/stb.h"

enum { HEADER_SIZE = 26, CHANNELS_AT = 12, HEIGHT_AT = 14, WIDTH_AT = 18, DEPTH_AT = 22, MODE_AT = 24 };
enum { RGB_MODE = 3, RAW = 0, RUN_LENGTH = 1, MOST_CHANNELS = 16 };

// Takes a section with its length in front off `rest`.
static bool take_section(ip_bytes *rest, ip_bytes *section) {
    if (rest->size < 4 || !ip_bytes_hold(*rest, 4, ip_get_be32(rest->data)))
        return false;
    *section = (ip_bytes){rest->data + 4, ip_get_be32(rest->data)};
    *rest = ip_bytes_from(*rest, 4 + section->size);
    return true;
}

static void read_resources(ip_bytes rest, ip_metadata *metadata) {
    enum { ID_AT = 4, NAME_AT = 6, RESOLUTION = 1005, ICC = 1039, EXIF = 1058, XMP = 1060 };
    const double fixed_point_one = 65536;
    while (rest.size > NAME_AT && ip_bytes_match(rest, 0, IP_LITERAL("8BIM"))) {
        uint32_t id = ip_get_be16(rest.data + ID_AT);
        rest = ip_bytes_from(rest, ip_min_size(NAME_AT + ip_round_up(rest.data[NAME_AT] + 1U, 2), rest.size));
        ip_bytes resource;
        if (!take_section(&rest, &resource))
            return;
        rest = ip_bytes_from(rest, ip_min_size(resource.size % 2, rest.size));
        if (id == ICC) {
            metadata->icc = resource;
        } else if (id == EXIF) {
            metadata->exif = resource;
        } else if (id == XMP) {
            metadata->xmp = resource;
        } else if (id == RESOLUTION && resource.size >= 12) {
            metadata->dpi_x = ip_get_be32(resource.data) / fixed_point_one;
            metadata->dpi_y = ip_get_be32(resource.data + 8) / fixed_point_one;
        }
    }
}

// Run-length data starts with the size of each row of each channel.
static bool holds_all_rows(ip_bytes data, bool has_runs, size_t rows, size_t row_bytes) {
    if (!has_runs)
        return data.size / row_bytes >= rows;
    size_t needed = 2 * rows;
    for (size_t row = 0; row < rows && needed <= data.size; row++)
        needed += ip_get_be16(data.data + 2 * row);
    return needed <= data.size;
}

bool ip_psd_read_header(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                        ip_error *error) {
    (void)arena;
    ip_bytes rest = ip_bytes_from(file, ip_min_size(HEADER_SIZE, file.size));
    ip_bytes colors;
    ip_bytes resources;
    ip_bytes layers;
    if (!take_section(&rest, &colors) || !take_section(&rest, &resources) || !take_section(&rest, &layers) ||
        rest.size < 2)
        return ip_fail_truncated(error, "PSD", "before the flattened picture");
    uint32_t channels = ip_get_be16(file.data + CHANNELS_AT);
    uint32_t depth = ip_get_be16(file.data + DEPTH_AT);
    uint32_t compression = ip_get_be16(rest.data);
    if (ip_get_be16(file.data + MODE_AT) != RGB_MODE || channels < 3 || channels > MOST_CHANNELS ||
        !((depth == 8 && compression <= RUN_LENGTH) || (depth == 16 && compression == RAW)))
        return ip_fail_input(error, "this PSD is not supported: imgpipe reads RGB of 8 bits, or of 16 uncompressed");
    if (!ip_header_set_shape(header, ip_get_be32(file.data + WIDTH_AT), ip_get_be32(file.data + HEIGHT_AT),
                             channels > 3 ? 4 : 3, options, error))
        return false;
    read_resources(resources, &header->metadata);
    header->notes = depth > 8 ? IP_NOTE_REDUCED_DEPTH : 0;
    size_t row_bytes = (size_t)header->shape.width * depth / 8;
    header->decoder_bytes = 7 * row_bytes * (size_t)header->shape.height; // four channels, and a copy of three
    return holds_all_rows(ip_bytes_from(rest, 2), compression == RUN_LENGTH, channels * (size_t)header->shape.height,
                          row_bytes) ||
           ip_fail_truncated(error, "PSD", "inside the flattened picture");
}

bool ip_psd_decode(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header, ip_image *image,
                   ip_error *error) {
    (void)options, (void)arena;
    bool wide = header->notes & IP_NOTE_REDUCED_DEPTH;
    void *samples = ip_stb_decode(file, "PSD", image->shape, wide, error);
    if (!samples)
        return false;
    size_t next = 0;
    for (int y = 0; y < image->shape.height; y++) {
        uint8_t *row = ip_row(image, y);
        for (int i = 0; i < ip_row_bytes(image->shape); i++, next++)
            row[i] = wide ? ip_scale_to_byte(((uint16_t *)samples)[next], UINT16_MAX) : ((uint8_t *)samples)[next];
    }
    ip_stb_free(samples);
    return true;
}
