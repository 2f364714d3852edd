// The flattened picture that ends a Photoshop file. stb_image is not used: it reads only RGB, takes a saved selection
// for transparency, and overflows where it takes the white out of translucent pixels.
#include "codec/formats.h"
#include "codec/metadata/color.h"

enum { HEADER_SIZE = 26, PLANES_AT = 12, HEIGHT_AT = 14, WIDTH_AT = 18, DEPTH_AT = 22, MODE_AT = 24 };
enum { GRAY_MODE = 1, RGB_MODE = 3, CMYK_MODE = 4, INKS = 4, RUN_LENGTH = 1 };

typedef struct psd {
    ip_bytes resources, rows;
    size_t width, height, planes, sample_bytes;
    int colors;
    bool has_runs, has_alpha, has_layers;
} psd;

// Takes a section with its length in front off `rest`.
static bool take_section(ip_bytes *rest, ip_bytes *section) {
    if (rest->size < 4 || !ip_bytes_hold(*rest, 4, ip_get_be32(rest->data)))
        return false;
    *section = (ip_bytes){rest->data + 4, ip_get_be32(rest->data)};
    *rest = ip_bytes_from(*rest, 4 + section->size);
    return true;
}

static bool parse(ip_bytes bytes, psd *file, ip_error *error) {
    ip_bytes rest = ip_bytes_from(bytes, ip_min_size(HEADER_SIZE, bytes.size));
    ip_bytes colors, resources, layers;
    if (!take_section(&rest, &colors) || !take_section(&rest, &resources) || !take_section(&rest, &layers) ||
        rest.size < 2)
        return ip_fail_truncated(error, "PSD", "before the flattened picture");
    uint32_t mode = ip_get_be16(bytes.data + MODE_AT);
    uint32_t depth = ip_get_be16(bytes.data + DEPTH_AT);
    uint32_t compression = ip_get_be16(rest.data);
    *file = (psd){.resources = resources,
                  .rows = ip_bytes_from(rest, 2),
                  .width = ip_get_be32(bytes.data + WIDTH_AT),
                  .height = ip_get_be32(bytes.data + HEIGHT_AT),
                  .planes = ip_get_be16(bytes.data + PLANES_AT),
                  .sample_bytes = depth / 8,
                  .colors = (int)mode, // these three modes are numbered by their colours
                  .has_runs = compression == RUN_LENGTH};
    if ((mode != GRAY_MODE && mode != RGB_MODE && mode != CMYK_MODE) || file->planes < mode ||
        (depth != 8 && depth != 16) || compression > RUN_LENGTH)
        return ip_fail_input(error, "this PSD is not supported: imgpipe reads gray, RGB and CMYK of 8 or 16 bits");
    // A negative count of layers says that the plane after the colours is transparency; a positive one, that it is not.
    int layer_count = take_section(&layers, &rest) && rest.size >= 2 ? (int16_t)ip_get_be16(rest.data) : 0;
    file->has_alpha = file->planes > mode && layer_count <= 0;
    // A lone layer is the picture. Those of 16 bits stand in a block of their own.
    file->has_layers = layer_count > 1 || layer_count < -1 || ip_bytes_contain(layers, IP_LITERAL("8BIMLr16"));
    return true;
}

static void read_resources(ip_bytes rest, ip_metadata *metadata) {
    enum { RESOLUTION = 1005, ICC = 1039, EXIF = 1058, XMP = 1060, ID_AT = 4, NAME_AT = 6 };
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

// Run-length data starts with the size of each row of each plane.
static bool holds_all_rows(const psd *file) {
    size_t rows = file->planes * file->height;
    if (!file->has_runs)
        return file->rows.size / (file->width * file->sample_bytes) >= rows;
    size_t needed = 2 * rows;
    for (size_t row = 0; row < rows && needed <= file->rows.size; row++)
        needed += ip_get_be16(file->rows.data + 2 * row);
    return needed <= file->rows.size;
}

bool ip_psd_read_header(ip_bytes bytes, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                        ip_error *error) {
    (void)arena;
    psd file;
    if (!parse(bytes, &file, error) || !ip_header_set_shape(header, (int64_t)file.width, (int64_t)file.height,
                                                            ip_min(file.colors, 3) + file.has_alpha, options, error))
        return false;
    read_resources(file.resources, &header->metadata);
    header->notes = file.sample_bytes > 1 ? IP_NOTE_REDUCED_DEPTH : 0;
    header->notes |= file.has_layers ? IP_NOTE_FIRST_FRAME : 0;
    header->notes |= file.planes > (size_t)file.colors + file.has_alpha ? IP_NOTE_EXTRA_CHANNELS : 0;
    header->storage.is_cmyk_or_lab = file.colors == INKS;
    size_t samples = (INKS + 1) * file.width * file.height;
    header->decoder_bytes = (file.colors == INKS ? samples : 0) + (file.has_alpha ? samples * sizeof(uint16_t) : 0);
    return holds_all_rows(&file) || ip_fail_truncated(error, "PSD", "inside the flattened picture");
}

// PackBits: a byte n below 128 copies n + 1 bytes, and one above repeats the next 257 - n times.
static bool unpack_runs(ip_bytes packed, uint8_t *row, size_t size) {
    enum { SKIPPED = 128 };
    for (size_t filled = 0; filled < size;) {
        if (packed.size == 0)
            return false;
        size_t code = packed.data[0];
        size_t count = code < SKIPPED ? code + 1 : code > SKIPPED ? 257 - code : 0;
        size_t operands = code > SKIPPED ? 1 : count;
        if (operands >= packed.size || count > size - filled)
            return false;
        if (code > SKIPPED)
            memset(row + filled, packed.data[1], count);
        else
            memcpy(row + filled, packed.data + 1, count);
        filled += count;
        packed = ip_bytes_from(packed, 1 + operands);
    }
    return true;
}

// Fills `wide` with 16-bit samples, in rows without padding, or else `pixels` with bytes.
static bool read_planes(const psd *file, uint8_t *pixels, size_t stride, uint16_t *wide, ip_arena *arena,
                        ip_error *error) {
    size_t planes = (size_t)file->colors + file->has_alpha;
    size_t row_bytes = file->width * file->sample_bytes;
    uint8_t *unpacked = ip_arena_take(arena, row_bytes);
    if (!unpacked || !pixels)
        return ip_fail_memory(error);
    const uint8_t *next = file->rows.data + (file->has_runs ? 2 * file->planes * file->height : 0);
    for (size_t row = 0; row < planes * file->height; row++) {
        ip_bytes stored = {next, file->has_runs ? ip_get_be16(file->rows.data + 2 * row) : row_bytes};
        next += stored.size;
        if (file->has_runs && !unpack_runs(stored, unpacked, row_bytes))
            return ip_fail_damaged(error, "PSD", "its runs do not fill their row");
        const uint8_t *source = file->has_runs ? unpacked : stored.data;
        size_t first = row % file->height * (wide ? planes * file->width : stride) + row / file->height;
        for (size_t x = 0; x < file->width; x++) {
            uint32_t value = file->sample_bytes == 1 ? source[x] * 257U : ip_get_be16(source + 2 * x);
            if (wide)
                wide[first + x * planes] = (uint16_t)value;
            else
                pixels[first + x * planes] = file->sample_bytes == 1 ? source[x] : ip_scale_to_byte(value, UINT16_MAX);
        }
    }
    return true;
}

// Photoshop lays translucent pixels on white. Other writers do not, which shows in pixels too dark for that.
static bool lies_on_white(const uint16_t *samples, size_t count, size_t planes) {
    enum { ROUNDING = 2 * 257 };
    for (size_t at = 0; at < count; at += planes)
        for (size_t c = 0; c < planes - 1; c++)
            if (samples[at + c] + samples[at + planes - 1] + ROUNDING < UINT16_MAX)
                return false;
    return true;
}

// The white is taken out before the low bits go, since at a low alpha those are all that a colour has.
static bool read_samples(const psd *file, uint8_t *pixels, size_t stride, ip_arena *arena, ip_error *error) {
    if (!file->has_alpha)
        return read_planes(file, pixels, stride, NULL, arena, error);
    size_t planes = (size_t)file->colors + 1, row_samples = planes * file->width;
    uint16_t *wide = ip_arena_take(arena, row_samples * file->height * sizeof *wide);
    if (!wide)
        return ip_fail_memory(error);
    if (!read_planes(file, pixels, stride, wide, arena, error))
        return false;
    bool on_white = lies_on_white(wide, row_samples * file->height, planes);
    for (size_t y = 0; y < file->height; y++, wide += row_samples, pixels += stride) {
        for (size_t at = 0; at < row_samples; at += planes) {
            int alpha = wide[at + planes - 1];
            for (size_t c = 0; c < planes; c++)
                pixels[at + c] =
                    on_white && alpha > 0 && c < planes - 1
                        ? ip_scale_to_byte((uint32_t)ip_max(wide[at + c] + alpha - UINT16_MAX, 0), (uint32_t)alpha)
                        : ip_scale_to_byte(wide[at + c], UINT16_MAX);
        }
    }
    return true;
}

bool ip_psd_decode(ip_bytes bytes, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                   ip_image *image, ip_error *error) {
    (void)options;
    psd file;
    if (!parse(bytes, &file, error))
        return false;
    if (file.colors != INKS)
        return read_samples(&file, image->pixels, image->stride, arena, error);
    size_t pixel_bytes = INKS + file.has_alpha;
    uint8_t *inks = ip_arena_take(arena, pixel_bytes * file.width * file.height);
    return read_samples(&file, inks, pixel_bytes * file.width, arena, error) &&
           ip_convert_inks((ip_inks){inks, (int)pixel_bytes, true}, header->ink_profile, image, error);
}
