// One page of a TIFF. libtiff decompresses; the samples are unpacked here, because its RGBA reader multiplies by alpha
// and truncates 16 bits.
#ifdef IP_WITH_TIFF
#include "codec/alpha.h"
#include "codec/metadata/color.h"
#include "codec/metadata/color_space.h"
#include "codec/pages/list.h"
#include "codec/palette.h"
#include "codec/tiff/libtiff.h"
#include "codec/tiff/survey.h"

enum { INKS = 4, MOST_SAMPLES = 16 };

typedef struct page {
    ip_libtiff tiff;
    ip_directory directory;
    int photometric, bits, samples;
    int colors; // how many of a pixel's samples give its colour; 0 when only libtiff can interpret them
    bool has_alpha, is_premultiplied;
    int alpha_sample;
    bool is_tiled, has_planes;
    uint32_t width, height;
    uint32_t block_width, block_height; // of a strip or tile
    ip_palette palette;
    uint8_t *levels; // of each stored value, while decoding
} page;

// Where samples go: into the image, or into a buffer of inks.
typedef struct canvas {
    uint8_t *pixels;
    size_t stride, samples; // of a row and of a pixel
    bool is_wide;           // it takes the stored values, as uint16_t
} canvas;

static int count_colors(const page *layout) {
    switch (layout->photometric) {
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_PALETTE:
        return 1;
    case PHOTOMETRIC_RGB:
    case PHOTOMETRIC_CIELAB:
        return 3;
    case PHOTOMETRIC_SEPARATED:
        return INKS;
    default:
        return 0;
    }
}

// libtiff marks a fourth sample that the file leaves unexplained as unspecified, yet its writers mean alpha.
static void find_alpha(page *layout) {
    uint16_t count = 0;
    uint16_t *kinds = NULL;
    layout->tiff.call.TIFFGetField(layout->tiff.handle, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    int extra = 0;
    while (extra + 1 < count && kinds[extra] == EXTRASAMPLE_UNSPECIFIED)
        extra++;
    int kind = count ? kinds[extra] : EXTRASAMPLE_UNSPECIFIED;
    ip_entry entry;
    bool is_unexplained = !ip_directory_find(&layout->directory, TIFFTAG_EXTRASAMPLES, &entry);
    layout->alpha_sample = is_unexplained ? layout->colors : ip_max(layout->samples - count + extra, layout->colors);
    layout->has_alpha =
        layout->colors && layout->samples > layout->colors && (kind != EXTRASAMPLE_UNSPECIFIED || is_unexplained);
    layout->is_premultiplied = layout->has_alpha && kind == EXTRASAMPLE_ASSOCALPHA;
}

static bool read_palette(page *layout, ip_error *error) {
    uint16_t *tables[3];
    if (layout->bits > 8 ||
        !layout->tiff.call.TIFFGetField(layout->tiff.handle, TIFFTAG_COLORMAP, &tables[0], &tables[1], &tables[2]))
        return ip_fail_input(error, "a TIFF whose colour table is missing or has over 256 entries is not supported");
    // Writers widen a level v to 257 v or to 256 v, and the high byte undoes both.
    layout->palette.count = 1 << layout->bits;
    for (int index = 0; index < layout->palette.count; index++)
        for (int c = 0; c < 3; c++)
            layout->palette.colors[index][c] = (uint8_t)(tables[c][index] >> 8);
    return true;
}

static bool read_block_size(page *layout, ip_error *error) {
    enum { ALWAYS_ALLOWED = 4096 * 4096, MOST_OVERHANG = 4 };
    const ip_libtiff *tiff = &layout->tiff;
    layout->is_tiled = tiff->call.TIFFIsTiled(tiff->handle);
    layout->block_width = layout->is_tiled ? ip_libtiff_long(tiff, TIFFTAG_TILEWIDTH) : layout->width;
    layout->block_height = layout->is_tiled
                               ? ip_libtiff_long(tiff, TIFFTAG_TILELENGTH)
                               : (uint32_t)ip_min_size(ip_libtiff_long(tiff, TIFFTAG_ROWSPERSTRIP), layout->height);
    uint64_t pixels = (uint64_t)layout->block_width * layout->block_height;
    return (pixels > 0 &&
            (pixels <= ALWAYS_ALLOWED || pixels / MOST_OVERHANG <= (uint64_t)layout->width * layout->height)) ||
           ip_fail_damaged(error, "TIFF", "its strips or tiles are empty, or far larger than the picture");
}

static bool open_directory(page *layout, ip_bytes file, const ip_page *wanted, ip_error *error) {
    bool is_found = ip_directory_of_page(file, wanted ? wanted->tiff.directory_at : 0, &layout->directory);
    if (!ip_libtiff_open(&layout->tiff, file, wanted && is_found ? &layout->directory : NULL, error))
        return false;
    if (wanted) // libtiff has read all but the pixels
        layout->tiff.file = ip_bytes_from(file, wanted->tiff.shift);
    return is_found || ip_fail_damaged(error, "TIFF", "its first directory cannot be read");
}

static bool open_page(page *layout, ip_bytes file, const ip_page *wanted, const ip_decode_options *options,
                      ip_error *error) {
    ip_libtiff *tiff = &layout->tiff;
    if (!open_directory(layout, file, wanted, error))
        return false;
    layout->width = ip_libtiff_long(tiff, TIFFTAG_IMAGEWIDTH);
    layout->height = ip_libtiff_long(tiff, TIFFTAG_IMAGELENGTH);
    layout->bits = ip_libtiff_short(tiff, TIFFTAG_BITSPERSAMPLE, 1);
    layout->samples = ip_libtiff_short(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
    layout->has_planes =
        ip_libtiff_short(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE && layout->samples > 1;
    layout->photometric =
        ip_libtiff_short(tiff, TIFFTAG_PHOTOMETRIC, layout->samples < 3 ? PHOTOMETRIC_MINISWHITE : PHOTOMETRIC_RGB);
    if (layout->photometric == PHOTOMETRIC_YCBCR && !layout->has_planes &&
        ip_libtiff_short(tiff, TIFFTAG_COMPRESSION, 0) == COMPRESSION_JPEG &&
        tiff->call.TIFFSetField(tiff->handle, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
        layout->photometric = PHOTOMETRIC_RGB;
    layout->colors = count_colors(layout);
    if (layout->photometric != PHOTOMETRIC_PALETTE || !options->palette_indices) // else it counts as an extra channel
        find_alpha(layout);

    int format = ip_libtiff_short(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    if (layout->photometric == PHOTOMETRIC_CIELAB && format == SAMPLEFORMAT_INT) // as its a and b always are
        format = SAMPLEFORMAT_UINT;
    if (layout->bits < 1 || layout->bits > 16 || (format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_VOID))
        return ip_fail_input(error, "a TIFF of %d-bit %s samples is not supported", layout->bits,
                             format == SAMPLEFORMAT_UINT  ? "integer"
                             : format == SAMPLEFORMAT_INT ? "signed"
                                                          : "floating-point");
    if (layout->samples < layout->colors || layout->samples > MOST_SAMPLES)
        return ip_fail_input(error, "a TIFF of this kind with %d samples a pixel is not supported", layout->samples);
    return read_block_size(layout, error) &&
           (layout->photometric != PHOTOMETRIC_PALETTE || read_palette(layout, error));
}

static size_t block_row_bytes(const page *layout) {
    size_t samples = (size_t)layout->block_width * (size_t)(layout->has_planes ? 1 : layout->samples);
    return ip_divide_up(samples * (size_t)layout->bits, 8);
}

static double read_dpi(const ip_libtiff *tiff, uint32_t tag) {
    float resolution = 0;
    tiff->call.TIFFGetField(tiff->handle, tag, &resolution);
    int unit = ip_libtiff_short(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
    return resolution * (unit == RESUNIT_INCH ? 1 : unit == RESUNIT_CENTIMETER ? 2.54 : 0);
}

static bool needs_wide_canvas(const page *layout) {
    return layout->is_premultiplied && layout->bits > 8;
}

static bool read_colors(const page *layout, ip_arena *arena, ip_header *header, ip_error *error) {
    ip_color_space space;
    header->states_colors = true;
    if (layout->colors == 0 && layout->photometric != PHOTOMETRIC_YCBCR) // libtiff converts it to sRGB
        header->metadata.icc = (ip_bytes){0};
    return header->metadata.icc.size || header->storage.is_cmyk_or_lab ||
           !ip_exif_color_space(&layout->directory, &space) || ip_header_set_colors(header, &space, arena, error);
}

static bool describe(const page *layout, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                     ip_error *error) {
    const ip_libtiff *tiff = &layout->tiff;
    bool is_gray = layout->colors == 1 && layout->photometric != PHOTOMETRIC_PALETTE;
    if (!ip_header_set_shape(header, layout->width, layout->height, (is_gray ? 1 : 3) + layout->has_alpha, options,
                             error))
        return false;
    if (layout->samples > (layout->colors ? layout->colors : 3) + layout->has_alpha)
        header->notes |= IP_NOTE_EXTRA_CHANNELS;
    header->storage.has_palette = layout->photometric == PHOTOMETRIC_PALETTE;
    header->storage.is_cmyk_or_lab = layout->colors == INKS || layout->photometric == PHOTOMETRIC_CIELAB;
    ip_header_set_depth(header, (1U << layout->bits) - 1,
                        options->keep_depth && layout->colors && !header->storage.is_cmyk_or_lab);
    if (tiff->ran_out) // for a tag that the pixels do not need
        header->notes |= IP_NOTE_DAMAGED_EXIF;
    header->decoder_bytes = block_row_bytes(layout) * layout->block_height;
    if (layout->colors == 0 || layout->colors == INKS)
        header->decoder_bytes += (size_t)layout->width * layout->height * (INKS + 1);
    if (needs_wide_canvas(layout))
        header->decoder_bytes += (size_t)layout->width * layout->height * (INKS + 1) * sizeof(uint16_t);
    ip_metadata *metadata = &header->metadata;
    metadata->orientation = ip_clamp(ip_libtiff_short(tiff, TIFFTAG_ORIENTATION, 1), 1, 8);
    metadata->dpi_x = read_dpi(tiff, TIFFTAG_XRESOLUTION);
    metadata->dpi_y = read_dpi(tiff, TIFFTAG_YRESOLUTION);
    return (!header->storage.has_palette || ip_header_offer_palette(header, &layout->palette, options, arena, error)) &&
           ip_tiff_survey(&layout->directory, arena, header, error) && read_colors(layout, arena, header, error);
}

bool ip_tiff_read_header(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                         ip_error *error) {
    page layout = {0};
    bool read =
        open_page(&layout, file, header->page, options, error) && describe(&layout, options, arena, header, error);
    ip_libtiff_close(&layout.tiff);
    return read;
}

static int stored_sample(const page *layout, int channel) {
    return channel < layout->colors ? channel : layout->alpha_sample;
}

// Unpacks one channel of `count` pixels, to the canvas's sample `first` on. libtiff has put 16-bit samples in the
// machine's byte order.
static void unpack_channel(const page *layout, const uint8_t *source, int channel, size_t count, canvas target,
                           size_t first) {
    bool is_color = channel < layout->colors;
    size_t step = layout->has_planes ? 1 : (size_t)layout->samples;
    uint32_t maximum = (1U << layout->bits) - 1;
    uint32_t inversion = is_color && layout->photometric == PHOTOMETRIC_MINISWHITE ? maximum : 0;
    if (is_color && channel > 0 && layout->photometric == PHOTOMETRIC_CIELAB)
        inversion = maximum / 2 + 1; // from signed to centred on the middle level
    size_t to = first + (is_color ? (size_t)channel : target.samples - 1);
    for (size_t x = 0, at = layout->has_planes ? 0 : (size_t)stored_sample(layout, channel); x < count;
         x++, at += step, to += target.samples) {
        uint32_t value =
            layout->bits == 16 ? ((const uint16_t *)source)[at] : ip_packed_sample(source, at, layout->bits);
        if (is_color && layout->photometric == PHOTOMETRIC_PALETTE)
            ip_palette_put(&layout->palette, (uint8_t)value, ip_color_channels((int)target.samples),
                           target.pixels + to);
        else if (target.is_wide)
            ((uint16_t *)target.pixels)[to] = (uint16_t)(value ^ inversion);
        else
            target.pixels[to] = layout->levels[value ^ inversion];
    }
}

static size_t sample_bytes(canvas target) {
    return target.is_wide ? 2 : 1;
}

static bool is_as_stored(const page *layout, canvas target) {
    return !layout->has_planes && (size_t)layout->bits == 8 * sample_bytes(target) &&
           (size_t)layout->samples == target.samples && layout->photometric != PHOTOMETRIC_MINISWHITE &&
           layout->photometric != PHOTOMETRIC_PALETTE && layout->photometric != PHOTOMETRIC_CIELAB;
}

// Eight pixels at a time: each byte of the product keeps one bit, which the sum carries to its top.
static void unpack_bilevel(const uint8_t *source, size_t count, bool zero_is_white, uint8_t *target) {
    const uint64_t ones = 0x0101010101010101, own_bits = 0x0102040810204080;
    for (size_t x = 0; x < count; x += 8) {
        uint64_t bits = (uint8_t)(zero_is_white ? ~source[x / 8] : source[x / 8]) * ones & own_bits;
        uint64_t levels = ((bits + 0x7f * ones) >> 7 & ones) * UINT8_MAX;
        if (x + 8 <= count)
            memcpy(target + x, &levels, 8);
        else
            memcpy(target + x, &levels, count - x);
    }
}

static void unpack_row(const page *layout, const uint8_t *source, int plane, size_t count, canvas target,
                       size_t first) {
    if (layout->bits == 1 && layout->samples == 1 && layout->photometric != PHOTOMETRIC_PALETTE)
        unpack_bilevel(source, count, layout->photometric == PHOTOMETRIC_MINISWHITE, target.pixels + first);
    else if (layout->has_planes)
        unpack_channel(layout, source, plane, count, target, first);
    else if (is_as_stored(layout, target))
        memcpy(target.pixels + first * sample_bytes(target), source, count * target.samples * sample_bytes(target));
    else
        for (int channel = 0; channel < layout->colors + layout->has_alpha; channel++)
            unpack_channel(layout, source, channel, count, target, first);
}

static bool read_block(page *layout, uint32_t x, uint32_t y, int channel, uint8_t *block, canvas target,
                       ip_error *error) {
    ip_libtiff *tiff = &layout->tiff;
    uint16_t plane = (uint16_t)stored_sample(layout, channel);
    size_t row_bytes = block_row_bytes(layout);
    size_t rows = ip_min_size(layout->block_height, layout->height - y);
    tmsize_t room = (tmsize_t)(row_bytes * layout->block_height);
    tmsize_t size = layout->is_tiled
                        ? tiff->call.TIFFReadEncodedTile(
                              tiff->handle, tiff->call.TIFFComputeTile(tiff->handle, x, y, 0, plane), block, room)
                        : tiff->call.TIFFReadEncodedStrip(
                              tiff->handle, tiff->call.TIFFComputeStrip(tiff->handle, y, plane), block, room);
    if (size < (tmsize_t)(rows * row_bytes) || tiff->made_up_pixels)
        return ip_libtiff_fail(tiff, error);
    for (size_t row = 0; row < rows; row++)
        unpack_row(layout, block + row * row_bytes, channel, ip_min_size(layout->block_width, layout->width - x),
                   target, (y + row) * target.stride + x * target.samples);
    return true;
}

static bool copy_strips(page *layout, canvas target, ip_error *error) {
    ip_libtiff *tiff = &layout->tiff;
    size_t row_bytes = block_row_bytes(layout);
    for (uint32_t strip = 0, y = 0; y < layout->height; strip++, y += layout->block_height) {
        tmsize_t size = (tmsize_t)(row_bytes * ip_min_size(layout->block_height, layout->height - y));
        if (tiff->call.TIFFReadEncodedStrip(tiff->handle, strip, target.pixels + y * row_bytes, size) < size)
            return ip_libtiff_fail(tiff, error);
    }
    return true;
}

static bool read_blocks(page *layout, canvas target, ip_arena *arena, ip_error *error) {
    if (target.pixels && is_as_stored(layout, target) && !layout->is_tiled &&
        block_row_bytes(layout) == target.stride * sample_bytes(target) &&
        ip_libtiff_short(&layout->tiff, TIFFTAG_COMPRESSION, 0) == COMPRESSION_NONE)
        return copy_strips(layout, target, error);
    // Zeroed, because some of libtiff's codecs pass over damaged rows with a warning.
    uint8_t *block = ip_arena_take_zeroed(arena, block_row_bytes(layout) * layout->block_height);
    uint32_t maximum = (1U << layout->bits) - 1;
    layout->levels = ip_arena_take(arena, maximum + 1);
    if (!block || !target.pixels || !layout->levels)
        return ip_fail_memory(error);
    for (uint32_t value = 0; !target.is_wide && value <= maximum; value++)
        layout->levels[value] = ip_scale_to_byte(value, maximum);
    int planes = layout->has_planes ? layout->colors + layout->has_alpha : 1;
    for (int plane = 0; plane < planes; plane++)
        for (uint64_t y = 0; y < layout->height; y += layout->block_height)
            for (uint64_t x = 0; x < layout->width; x += layout->block_width)
                if (!read_block(layout, (uint32_t)x, (uint32_t)y, plane, block, target, error))
                    return false;
    return true;
}

// YCbCr and old-style JPEG. Asking for the file's own orientation leaves the rows as stored.
static bool read_through_rgba(page *layout, const ip_image *image, ip_arena *arena, ip_error *error) {
    ip_libtiff *tiff = &layout->tiff;
    uint32_t *next = ip_arena_take_zeroed(arena, (size_t)layout->width * layout->height * sizeof *next);
    if (!next)
        return ip_fail_memory(error);
    if (!tiff->call.TIFFReadRGBAImageOriented(tiff->handle, layout->width, layout->height, next,
                                              ip_libtiff_short(tiff, TIFFTAG_ORIENTATION, 1), 1) ||
        tiff->made_up_pixels)
        return ip_libtiff_fail(tiff, error);
    for (int y = 0; y < image->shape.height; y++) {
        uint8_t *sample = ip_row(image, y);
        for (int x = 0; x < image->shape.width; x++, next++)
            for (int c = 0; c < 3; c++)
                *sample++ = (uint8_t)(*next >> 8 * c);
    }
    return true;
}

// Colours are divided by alpha before their low bits go, since at a low alpha those are all that they have.
static bool read_straight(page *layout, canvas target, ip_arena *arena, ip_error *error) {
    if (!needs_wide_canvas(layout)) {
        ip_image samples = {
            target.pixels,
            target.stride,
            {.width = (int)layout->width, .height = (int)layout->height, .channels = (int)target.samples},
            0};
        if (!read_blocks(layout, target, arena, error))
            return false;
        if (layout->is_premultiplied)
            ip_unpremultiply(&samples);
        return true;
    }
    size_t stride = layout->width * target.samples;
    uint16_t *wide = target.pixels ? ip_arena_take(arena, stride * layout->height * sizeof *wide) : NULL;
    if (!read_blocks(layout, (canvas){(uint8_t *)wide, stride, target.samples, true}, arena, error))
        return false;
    for (size_t y = 0; y < layout->height; y++)
        ip_unpremultiply_wide(wide + y * stride, stride, target.samples, (1U << layout->bits) - 1,
                              target.pixels + y * target.stride);
    return true;
}

static bool read_wide(page *layout, const ip_image *image, ip_arena *arena, ip_error *error) {
    size_t channels = (size_t)image->shape.channels;
    if (!read_blocks(layout, (canvas){image->pixels, image->stride / 2, channels, true}, arena, error))
        return false;
    bool needs_settling = layout->is_premultiplied || (layout->has_alpha && layout->bits < 16);
    for (int y = 0; needs_settling && y < image->shape.height; y++)
        ip_settle_wide_alpha(ip_row_16(image, y), layout->width * channels, channels, (1U << layout->bits) - 1,
                             layout->is_premultiplied);
    return true;
}

static bool read_pixels(page *layout, ip_bytes ink_profile, ip_image *image, ip_arena *arena, ip_error *error) {
    if (image->shape.sample == IP_U16)
        return read_wide(layout, image, arena, error);
    if (layout->colors == 0)
        return read_through_rgba(layout, image, arena, error);
    if (layout->colors == INKS) {
        size_t samples = INKS + layout->has_alpha, stride = samples * layout->width;
        canvas inks = {ip_arena_take(arena, stride * layout->height), stride, samples, false};
        return read_straight(layout, inks, arena, error) &&
               ip_convert_inks((ip_inks){inks.pixels, (int)samples, false}, ink_profile, image, error);
    }
    return read_straight(layout, (canvas){image->pixels, image->stride, (size_t)image->shape.channels, false}, arena,
                         error) &&
           (layout->photometric != PHOTOMETRIC_CIELAB || ip_convert_from_lab(image, error));
}

bool ip_tiff_decode(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                    ip_image *image, ip_error *error) {
    page layout = {0};
    bool opened = open_page(&layout, file, header->page, options, error);
    if (header->metadata.palette)
        ip_palette_make_levels(&layout.palette);
    bool decoded = opened && read_pixels(&layout, header->ink_profile, image, arena, error);
    ip_libtiff_close(&layout.tiff);
    return decoded;
}
#endif
