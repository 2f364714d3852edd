#include "codec/alpha.h"
#include "codec/metadata/color_space.h"
#include "codec/stb/stb.h"

enum { HEADER_SIZE = 18, MAPPED = 1, TRUE_COLOR = 2, GRAY = 3, RUN_LENGTH = 8 };
enum { ALPHA_BITS = 0x0f, RIGHT_TO_LEFT = 0x10 };

typedef struct tga_header {
    uint8_t id_size, has_map, type;
    uint8_t map_first[2], map_count[2], map_bits;
    uint8_t origin[4], width[2], height[2];
    uint8_t bits, flags;
} tga_header;
_Static_assert(sizeof(tga_header) == HEADER_SIZE, "laid out as in the file");

// 0 for a kind that TGA does not have.
static int channels_of(const tga_header *fields) {
    int kind = fields->type & ~RUN_LENGTH;
    int bits = kind == MAPPED ? fields->map_bits : fields->bits;
    if (fields->has_map != (kind == MAPPED) ||
        (kind == MAPPED && (fields->bits != 8 || ip_get_le16(fields->map_count) == 0)))
        return 0;
    if (kind == GRAY)
        return bits == 8 || bits == 16 ? bits / 8 : 0;
    if (kind != MAPPED && kind != TRUE_COLOR)
        return 0;
    return bits == 32 ? 4 : bits == 15 || bits == 16 || bits == 24 ? 3 : 0;
}

static size_t count_pixels(ip_bytes data, const tga_header *fields, size_t wanted) {
    size_t pixel_size = ip_divide_up(fields->bits, 8);
    if (!(fields->type & RUN_LENGTH))
        return data.size / pixel_size;
    size_t pixels = 0;
    while (pixels < wanted && data.size > 0) {
        size_t count = ip_min_size((data.data[0] & 0x7f) + 1U, wanted - pixels);
        size_t packet_size = 1 + pixel_size * (data.data[0] & 0x80 ? 1 : count);
        if (packet_size > data.size)
            break;
        pixels += count;
        data = ip_bytes_from(data, packet_size);
    }
    return pixels;
}

enum { EXTENSION_SIZE = 495, GAMMA_AT = 478, ALPHA_KIND_AT = 494, PREMULTIPLIED = 4 };

// The footer of version 2 may point to it. NULL without one.
static const uint8_t *find_extension(ip_bytes file) {
    enum { FOOTER_SIZE = 26, SIGNATURE_AT = 8 };
    if (file.size < FOOTER_SIZE ||
        !ip_bytes_match(file, file.size - FOOTER_SIZE + SIGNATURE_AT, IP_LITERAL("TRUEVISION-XFILE")))
        return NULL;
    size_t at = ip_get_le32(file.data + file.size - FOOTER_SIZE);
    return at >= HEADER_SIZE && ip_bytes_hold(file, at, EXTENSION_SIZE) ? file.data + at : NULL;
}

// Writers put 1 where they mean that nothing was corrected, and show such files as sRGB.
static bool read_gamma(const uint8_t *extension, ip_arena *arena, ip_header *header, ip_error *error) {
    uint32_t numerator = extension ? ip_get_le16(extension + GAMMA_AT) : 0;
    uint32_t denominator = extension ? ip_get_le16(extension + GAMMA_AT + 2) : 0;
    if (denominator == 0 || numerator <= denominator)
        return true;
    ip_color_space space;
    ip_color_space_srgb(&space);
    ip_color_space_set_power(&space, (double)numerator / denominator);
    return ip_header_set_colors(header, &space, arena, error);
}

bool ip_tga_read_header(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                        ip_error *error) {
    if (file.size < HEADER_SIZE)
        return ip_fail_truncated(error, "TGA", "inside its header");
    const tga_header *fields = (const tga_header *)file.data;
    int channels = channels_of(fields);
    if (channels == 0 || (fields->has_map && ip_get_le16(fields->map_first) != 0))
        return ip_fail_input(error, "the content is not a TGA of a supported kind (type %d, %d bits)", fields->type,
                             fields->bits);
    size_t width = ip_get_le16(fields->width);
    size_t height = ip_get_le16(fields->height);
    if (!ip_header_set_shape(header, (int64_t)width, (int64_t)height, channels, options, error) ||
        !read_gamma(find_extension(file), arena, header, error))
        return false;
    header->storage.has_palette = fields->has_map;
    header->decoder_bytes = ip_image_bytes(header->shape);
    size_t map_size = fields->has_map ? ip_get_le16(fields->map_count) * ip_divide_up(fields->map_bits, 8) : 0;
    size_t pixels_at = ip_min_size(HEADER_SIZE + fields->id_size + map_size, file.size);
    size_t rows = count_pixels(ip_bytes_from(file, pixels_at), fields, width * height) / width;
    return rows >= height || ip_fail_truncated_at(error, "TGA", rows, height);
}

// Some writers use four bytes a pixel, declare no alpha bits, and leave the fourth byte at zero.
static bool has_unused_alpha(const tga_header *fields, const uint8_t *samples, ip_shape shape) {
    if (shape.channels != 4 || (fields->flags & ALPHA_BITS))
        return false;
    for (size_t i = 0; i < (size_t)shape.width * (size_t)shape.height; i++)
        if (samples[4 * i + 3])
            return false;
    return true;
}

bool ip_tga_decode(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header, ip_image *image,
                   ip_error *error) {
    (void)options, (void)arena;
    const tga_header *fields = (const tga_header *)file.data;
    ip_shape stored = image->shape;
    uint8_t *samples = ip_stb_decode(file, "TGA", stored, error);
    if (!samples)
        return false;
    if (has_unused_alpha(fields, samples, stored))
        header->shape.channels = image->shape.channels = 3;
    size_t channels = (size_t)image->shape.channels;
    const uint8_t *source = samples;
    for (int y = 0; y < stored.height; y++) {
        for (int x = 0; x < stored.width; x++, source += stored.channels) {
            size_t column = (size_t)(fields->flags & RIGHT_TO_LEFT ? stored.width - 1 - x : x);
            for (size_t c = 0; c < channels; c++)
                ip_row(image, y)[column * channels + c] = source[c];
        }
    }
    ip_stb_free(samples);
    const uint8_t *extension = find_extension(file);
    if (extension && extension[ALPHA_KIND_AT] == PREMULTIPLIED && ip_has_alpha(image->shape.channels))
        ip_unpremultiply(image);
    return true;
}
