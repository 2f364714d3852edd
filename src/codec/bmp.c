// Windows and OS/2 bitmaps: colour tables, run lengths and bit fields.
#include "codec/formats.h"
#include "codec/metadata/color_space.h"
#include "codec/palette.h"

enum { FILE_HEADER_SIZE = 14, CORE_SIZE = 12, OS2_SHORT_SIZE = 16, INFO_SIZE = 40, V3_SIZE = 56, V5_SIZE = 124 };
enum { PLAIN, RUNS_OF_8, RUNS_OF_4, BIT_FIELDS, HOLDS_JPEG, HOLDS_PNG, ALPHA_BIT_FIELDS };

typedef struct bmp {
    uint8_t info[V5_SIZE]; // the information header, with zeros for the fields that its version lacks
    size_t info_at;        // 0 in a file without a file header
    uint32_t info_size;
    int64_t width, height;
    bool top_down;
    int bits;
    uint32_t compression;
    uint32_t masks[4];
    ip_palette palette;
    ip_bytes pixels;
} bmp;

static bool has_runs(const bmp *file) {
    return file->compression == RUNS_OF_8 || file->compression == RUNS_OF_4;
}

static size_t row_bytes(const bmp *file) {
    return ip_divide_up((size_t)file->width * (size_t)file->bits, 32) * 4;
}

static bool check_kind(const bmp *file, ip_error *error) {
    int bits = file->bits;
    bool has_fields = file->compression == BIT_FIELDS || file->compression == ALPHA_BIT_FIELDS;
    if (file->compression == HOLDS_JPEG || file->compression == HOLDS_PNG)
        return ip_fail_input(error, "a BMP that wraps a JPEG or PNG is not supported");
    if ((file->compression == PLAIN && (bits == 1 || bits == 2 || bits == 4 || bits == 8 || bits == 24)) ||
        ((file->compression == PLAIN || has_fields) && (bits == 16 || bits == 32)) ||
        (file->compression == RUNS_OF_8 && bits == 8) || (file->compression == RUNS_OF_4 && bits == 4))
        return true;
    return ip_fail_input(error, "a BMP of %d bits with compression %u is not supported", bits, file->compression);
}

// The masks follow the 40-byte header, whether or not a later version counts them as its own.
static bool read_masks(ip_bytes bytes, bmp *file, ip_error *error) {
    static const uint32_t USUAL[2][4] = {{0x7c00, 0x3e0, 0x1f, 0}, {0xff0000, 0xff00, 0xff, 0}};
    memcpy(file->masks, USUAL[file->bits > 16], sizeof file->masks);
    if (file->compression == PLAIN)
        return true;
    size_t count = file->info_size >= V3_SIZE || file->compression == ALPHA_BIT_FIELDS ? 4 : 3;
    if (!ip_bytes_hold(bytes, file->info_at + INFO_SIZE, 4 * count))
        return ip_fail_truncated(error, "BMP", "inside its header");
    for (size_t c = 0; c < count; c++)
        file->masks[c] = ip_get_le32(bytes.data + file->info_at + INFO_SIZE + 4 * c);
    return true;
}

static void read_palette(ip_bytes table, bmp *file) {
    size_t entry_size = file->info_size == CORE_SIZE ? 3 : 4;
    size_t declared = ip_get_le32(file->info + 32);
    size_t count = ip_min_size(declared ? declared : IP_PALETTE_SIZE, (size_t)1 << file->bits);
    file->palette.count = (int)ip_min_size(count, table.size / entry_size);
    for (int index = 0; index < file->palette.count; index++)
        for (int c = 0; c < 3; c++)
            file->palette.colors[index][c] = table.data[(size_t)index * entry_size + 2 - (size_t)c];
}

// Without a file header, the pixels follow the colour table or the masks.
static size_t find_pixels(ip_bytes bytes, const bmp *file) {
    if (file->info_at)
        return ip_get_le32(bytes.data + 10);
    size_t colors = ip_get_le32(file->info + 32);
    if (colors == 0 && file->bits <= 8)
        colors = (size_t)1 << file->bits;
    bool masks_follow = file->info_size == INFO_SIZE && file->compression == BIT_FIELDS;
    return file->info_size + 4 * (colors + (masks_follow ? 3 : 0));
}

static bool parse(ip_bytes bytes, bmp *file, ip_error *error) {
    if (bytes.size < FILE_HEADER_SIZE + CORE_SIZE)
        return ip_fail_truncated(error, "BMP", "inside its header");
    size_t info_at = bytes.data[0] == 'B' ? FILE_HEADER_SIZE : 0;
    *file = (bmp){.info_at = info_at, .info_size = ip_get_le32(bytes.data + info_at)};
    bool is_core = file->info_size == CORE_SIZE;
    size_t table_at = info_at + file->info_size;
    if ((!is_core && file->info_size < OS2_SHORT_SIZE) || file->info_size > V5_SIZE)
        return ip_fail_damaged(error, "BMP", "its header is of no known version");
    if (table_at > bytes.size)
        return ip_fail_truncated(error, "BMP", "inside its header");

    const uint8_t *info = memcpy(file->info, bytes.data + info_at, file->info_size);
    int64_t height = is_core ? (int32_t)ip_get_le16(info + 6) : (int32_t)ip_get_le32(info + 8);
    file->width = is_core ? (int32_t)ip_get_le16(info + 4) : (int32_t)ip_get_le32(info + 4);
    file->top_down = height < 0;
    file->height = file->top_down ? -height : height;
    file->bits = (int)ip_get_le16(info + (is_core ? 10 : 14));
    file->compression = ip_get_le32(info + 16);
    if (!check_kind(file, error))
        return false;
    size_t pixels_at = find_pixels(bytes, file);
    if (pixels_at < table_at)
        return ip_fail_damaged(error, "BMP", "its header overlaps the pixels");
    if (pixels_at > bytes.size)
        return ip_fail_truncated(error, "BMP", "before the pixels");
    file->pixels = ip_bytes_from(bytes, pixels_at);
    if (file->bits > 8)
        return read_masks(bytes, file, error);
    read_palette((ip_bytes){bytes.data + table_at, pixels_at - table_at}, file);
    return file->palette.count > 0 || ip_fail_damaged(error, "BMP", "it has no colour table");
}

static void read_metadata(ip_bytes bytes, const bmp *file, ip_metadata *metadata) {
    const double metres_an_inch = 0.0254;
    metadata->dpi_x = ip_get_le32(file->info + 24) * metres_an_inch;
    metadata->dpi_y = ip_get_le32(file->info + 28) * metres_an_inch;
    size_t profile_at = file->info_at + ip_get_le32(file->info + 112);
    size_t profile_size = ip_get_le32(file->info + 116);
    if (memcmp(file->info + 56, "DEBM", 4) == 0 && ip_bytes_hold(bytes, profile_at, profile_size))
        metadata->icc = (ip_bytes){bytes.data + profile_at, profile_size};
}

// From version 4 on, a header may give X, Y and Z of each primary, and a power for each.
static bool read_calibration(const bmp *file, ip_arena *arena, ip_header *header, ip_error *error) {
    enum { SPACE_AT = 56, CALIBRATED = 0, PRIMARIES_AT = 60, POWERS_AT = 96, V4_SIZE = 108 };
    const double coordinate_one = 1 << 30, power_one = 1 << 16;
    if (file->info_size < V4_SIZE || ip_get_le32(file->info + SPACE_AT) != CALIBRATED)
        return true;
    ip_color_space space;
    ip_color_space_srgb(&space);
    double white[3] = {0};
    bool are_chromaticities = true;
    for (size_t c = 0; c < 3; c++) {
        double xyz[3], sum = 0;
        for (size_t i = 0; i < 3; i++) {
            xyz[i] = (int32_t)ip_get_le32(file->info + PRIMARIES_AT + 12 * c + 4 * i) / coordinate_one;
            white[i] += xyz[i];
            sum += xyz[i];
        }
        are_chromaticities &= sum <= 0 || (sum > 0.99 && sum < 1.01);
        for (size_t i = 0; i < 2 && sum > 0; i++)
            space.points[c][i] = xyz[i] / sum;
        space.powers[c] = ip_get_le32(file->info + POWERS_AT + 4 * c) / power_one;
    }
    // Most writers give x, y and z instead, which leaves white unsaid.
    for (size_t i = 0; i < 2 && !are_chromaticities; i++)
        space.points[IP_WHITE][i] = white[i] / (white[0] + white[1] + white[2]);
    space.curve = space.powers[0] > 0 ? IP_CURVE_POWER : IP_CURVE_SRGB;
    return ip_header_set_colors(header, &space, arena, error);
}

bool ip_bmp_read_header(ip_bytes bytes, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                        ip_error *error) {
    bmp file;
    if (!parse(bytes, &file, error))
        return false;
    int channels = file.bits <= 8 ? ip_palette_channels(&file.palette) : file.masks[3] ? 4 : 3;
    if (!ip_header_set_shape(header, file.width, file.height, channels, options, error) ||
        !read_calibration(&file, arena, header, error))
        return false;
    if (file.bits <= 8 && !ip_palette_is_levels(&file.palette) &&
        !ip_header_offer_palette(header, &file.palette, options, arena, error))
        return false;
    read_metadata(bytes, &file, &header->metadata);
    header->storage.has_palette = file.bits <= 8 && channels == 3;
    for (int c = 0; c < 4; c++)
        if (__builtin_popcount(file.masks[c]) > 8)
            header->notes |= IP_NOTE_REDUCED_DEPTH;
    // The last row's padding may be missing.
    size_t padding = row_bytes(&file) - ip_divide_up((size_t)file.width * (size_t)file.bits, 8);
    size_t rows_present = (file.pixels.size + padding) / row_bytes(&file);
    return has_runs(&file) || rows_present >= (size_t)file.height ||
           ip_fail_truncated_at(error, "BMP", rows_present, file.height);
}

static uint8_t *stored_row(const bmp *file, const ip_image *image, int64_t row) {
    return ip_row(image, (int)(file->top_down ? row : file->height - 1 - row));
}

static void unpack_field(const uint8_t *source, int bits, uint32_t mask, uint8_t *target, ip_shape shape) {
    int shift = mask ? __builtin_ctz(mask) : 0;
    uint32_t maximum = mask ? mask >> shift : 1;
    for (int x = 0; x < shape.width; x++, source += bits / 8, target += shape.channels) {
        uint32_t value = ((bits == 16 ? ip_get_le16(source) : ip_get_le32(source)) & mask) >> shift;
        *target = maximum == UINT8_MAX ? (uint8_t)value : ip_scale_to_byte(value, maximum);
    }
}

static void unpack_row(const bmp *file, const uint8_t *source, uint8_t *row, ip_shape shape) {
    if (file->bits <= 8) {
        for (int x = 0; x < shape.width; x++, row += shape.channels)
            ip_palette_put(&file->palette, (uint8_t)ip_packed_sample(source, (size_t)x, file->bits), shape.channels,
                           row);
    } else if (file->bits == 24) {
        for (int x = 0; x < shape.width; x++, source += 3, row += 3)
            for (int c = 0; c < 3; c++)
                row[c] = source[2 - c];
    } else {
        for (int c = 0; c < shape.channels; c++)
            unpack_field(source, file->bits, file->masks[c], row + c, shape);
    }
}

// `period` is how many of the samples at `source` repeat. What lies outside the image is dropped.
static void put_run(const bmp *file, const ip_image *image, int64_t x, int64_t y, const uint8_t *source, int count,
                    int period) {
    int channels = image->shape.channels;
    uint8_t *row = stored_row(file, image, y);
    for (int i = 0; i < count && x + i < file->width; i++)
        ip_palette_put(&file->palette, (uint8_t)ip_packed_sample(source, (size_t)(i % period), file->bits), channels,
                       row + (x + i) * channels);
}

// Pixels that the runs skip have the first colour.
static bool decode_runs(const bmp *file, const ip_image *image, ip_error *error) {
    enum { END_OF_ROW, END_OF_IMAGE, MOVE };
    int channels = image->shape.channels;
    for (int y = 0; y < image->shape.height; y++)
        for (int64_t x = 0; x < file->width; x++)
            ip_palette_put(&file->palette, 0, channels, ip_row(image, y) + x * channels);

    int64_t x = 0;
    int64_t y = 0;
    for (size_t at = 0; y < file->height;) {
        if (!ip_bytes_hold(file->pixels, at, 2))
            break;
        const uint8_t *code = file->pixels.data + at;
        size_t operands = code[0] || code[1] < MOVE ? 0
                          : code[1] == MOVE         ? 2
                                                    : ip_divide_up((size_t)code[1] * (size_t)file->bits, 8);
        if (!ip_bytes_hold(file->pixels, at + 2, operands))
            break;
        at += 2 + ip_round_up(operands, 2);
        if (code[0]) {
            put_run(file, image, x, y, code + 1, code[0], 8 / file->bits);
            x += code[0];
        } else if (code[1] == END_OF_IMAGE) {
            return true;
        } else if (code[1] == END_OF_ROW) {
            x = 0;
            y++;
        } else if (code[1] == MOVE) {
            x += code[2];
            y += code[3];
        } else {
            put_run(file, image, x, y, code + 2, code[1], code[1]);
            x += code[1];
        }
    }
    return y + (x >= file->width) >= file->height || ip_fail_truncated_at(error, "BMP", y, file->height);
}

bool ip_bmp_decode(ip_bytes bytes, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                   ip_image *image, ip_error *error) {
    (void)options, (void)arena;
    bmp file;
    if (!parse(bytes, &file, error))
        return false;
    if (header->metadata.palette)
        ip_palette_make_levels(&file.palette);
    if (has_runs(&file))
        return decode_runs(&file, image, error);
    for (int64_t y = 0; y < file.height; y++)
        unpack_row(&file, file.pixels.data + (size_t)y * row_bytes(&file), stored_row(&file, image, y), image->shape);
    return true;
}
