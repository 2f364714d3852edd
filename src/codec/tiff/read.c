// A TIFF's first page. libtiff decompresses; the samples are unpacked here, because its RGBA reader multiplies by alpha
// and truncates 16 bits.
#ifdef IP_WITH_TIFF
#include "codec/alpha.h"
#include "codec/metadata/color.h"
#include "codec/metadata/exif.h"
#include "codec/palette.h"
#include "codec/tiff/libtiff.h"

enum { INKS = 4, MOST_SAMPLES = 16 };

typedef struct page {
    ip_libtiff tiff;
    int photometric, bits, samples;
    int colors; // how many of a pixel's samples give its colour; 0 when only libtiff can interpret them
    bool has_alpha, is_premultiplied;
    bool is_tiled, has_planes;
    uint32_t width, height;
    uint32_t block_width, block_height; // of a strip or tile
    ip_palette palette;
    uint8_t *levels; // of each stored value, while decoding
} page;

// Where samples go: into the image, or into a buffer of inks.
typedef struct canvas {
    uint8_t *pixels;
    size_t stride, pixel_bytes;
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
    int kind = count ? kinds[0] : EXTRASAMPLE_UNSPECIFIED;
    ip_directory first;
    ip_entry entry;
    bool is_unexplained =
        ip_directory_first(layout->tiff.file, &first) && !ip_directory_find(&first, TIFFTAG_EXTRASAMPLES, &entry);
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
    for (int index = 0; index < 1 << layout->bits; index++)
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

static bool open_page(page *layout, ip_bytes file, ip_error *error) {
    ip_libtiff *tiff = &layout->tiff;
    if (!ip_libtiff_open(tiff, file, error))
        return false;
    layout->width = ip_libtiff_long(tiff, TIFFTAG_IMAGEWIDTH);
    layout->height = ip_libtiff_long(tiff, TIFFTAG_IMAGELENGTH);
    layout->bits = ip_libtiff_short(tiff, TIFFTAG_BITSPERSAMPLE, 1);
    layout->samples = ip_libtiff_short(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
    layout->has_planes = ip_libtiff_short(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    layout->photometric =
        ip_libtiff_short(tiff, TIFFTAG_PHOTOMETRIC, layout->samples < 3 ? PHOTOMETRIC_MINISWHITE : PHOTOMETRIC_RGB);
    if (layout->photometric == PHOTOMETRIC_YCBCR && !layout->has_planes &&
        ip_libtiff_short(tiff, TIFFTAG_COMPRESSION, 0) == COMPRESSION_JPEG &&
        tiff->call.TIFFSetField(tiff->handle, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
        layout->photometric = PHOTOMETRIC_RGB;
    layout->colors = count_colors(layout);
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

static bool copy_field(const ip_libtiff *tiff, uint32_t tag, ip_arena *arena, ip_bytes *field, ip_error *error) {
    uint32_t size = 0;
    void *data = NULL;
    if (!tiff->call.TIFFGetField(tiff->handle, tag, &size, &data))
        return true;
    *field = (ip_bytes){ip_arena_copy(arena, data, size), size};
    return field->data || ip_fail_memory(error);
}

static double read_dpi(const ip_libtiff *tiff, uint32_t tag) {
    float resolution = 0;
    tiff->call.TIFFGetField(tiff->handle, tag, &resolution);
    int unit = ip_libtiff_short(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
    return resolution * (unit == RESUNIT_INCH ? 1 : unit == RESUNIT_CENTIMETER ? 2.54 : 0);
}

// Further pages, pictures below this one, or Photoshop's layers.
static bool holds_more_pictures(const ip_libtiff *tiff) {
    enum { TAG_LAYERS = 37724 };
    uint16_t count = 0;
    uint64_t *offsets = NULL;
    ip_directory first;
    ip_entry entry;
    return !tiff->call.TIFFLastDirectory(tiff->handle) ||
           tiff->call.TIFFGetField(tiff->handle, TIFFTAG_SUBIFD, &count, &offsets) ||
           (ip_directory_first(tiff->file, &first) && ip_directory_find(&first, TAG_LAYERS, &entry));
}

static bool describe(const page *layout, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                     ip_error *error) {
    const ip_libtiff *tiff = &layout->tiff;
    bool is_gray = layout->colors == 1 && layout->photometric != PHOTOMETRIC_PALETTE;
    if (!ip_header_set_shape(header, layout->width, layout->height, (is_gray ? 1 : 3) + layout->has_alpha, options,
                             error))
        return false;
    header->notes =
        (layout->bits > 8 ? IP_NOTE_REDUCED_DEPTH : 0) | (holds_more_pictures(tiff) ? IP_NOTE_FIRST_FRAME : 0);
    if (tiff->ran_out) // for a tag that the pixels do not need
        header->notes |= IP_NOTE_DAMAGED_EXIF;
    header->decoder_bytes = block_row_bytes(layout) * layout->block_height;
    if (layout->colors == 0 || layout->colors == INKS)
        header->decoder_bytes += (size_t)layout->width * layout->height * (INKS + 1);
    ip_metadata *metadata = &header->metadata;
    metadata->orientation = ip_clamp(ip_libtiff_short(tiff, TIFFTAG_ORIENTATION, 1), 1, 8);
    metadata->dpi_x = read_dpi(tiff, TIFFTAG_XRESOLUTION);
    metadata->dpi_y = read_dpi(tiff, TIFFTAG_YRESOLUTION);
    bool is_converted = layout->colors == 0 || layout->photometric == PHOTOMETRIC_CIELAB;
    return (is_converted || copy_field(tiff, TIFFTAG_ICCPROFILE, arena, &metadata->icc, error)) &&
           copy_field(tiff, TIFFTAG_XMLPACKET, arena, &metadata->xmp, error) &&
           ip_exif_from_tiff(tiff->file, arena, &metadata->exif, error);
}

bool ip_tiff_read_header(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                         ip_error *error) {
    page layout = {0};
    bool read = open_page(&layout, file, error) && describe(&layout, options, arena, header, error);
    ip_libtiff_close(&layout.tiff);
    return read;
}

// Unpacks one sample of each of `count` pixels. libtiff has put 16-bit samples in the machine's byte order.
static void unpack_sample(const page *layout, const uint8_t *source, int sample, size_t count, uint8_t *pixel,
                          size_t pixel_bytes) {
    bool is_color = sample < layout->colors;
    size_t step = layout->has_planes ? 1 : (size_t)layout->samples;
    uint32_t maximum = (1U << layout->bits) - 1;
    uint32_t inversion = is_color && layout->photometric == PHOTOMETRIC_MINISWHITE ? maximum : 0;
    if (is_color && sample > 0 && layout->photometric == PHOTOMETRIC_CIELAB)
        inversion = maximum / 2 + 1; // from signed to centred on the middle level
    uint8_t *target = pixel + (is_color ? (size_t)sample : pixel_bytes - 1);
    for (size_t x = 0, at = layout->has_planes ? 0 : (size_t)sample; x < count;
         x++, at += step, target += pixel_bytes) {
        uint32_t value =
            layout->bits == 16 ? ((const uint16_t *)source)[at] : ip_packed_sample(source, at, layout->bits);
        if (is_color && layout->photometric == PHOTOMETRIC_PALETTE)
            ip_palette_put(&layout->palette, (uint8_t)value, 3, target);
        else
            *target = layout->levels[value ^ inversion];
    }
}

static void unpack_row(const page *layout, const uint8_t *source, int plane, size_t count, uint8_t *pixel,
                       size_t pixel_bytes) {
    if (layout->has_planes)
        unpack_sample(layout, source, plane, count, pixel, pixel_bytes);
    else if (layout->bits == 8 && (size_t)layout->samples == pixel_bytes &&
             layout->photometric != PHOTOMETRIC_MINISWHITE && layout->photometric != PHOTOMETRIC_PALETTE &&
             layout->photometric != PHOTOMETRIC_CIELAB)
        memcpy(pixel, source, count * pixel_bytes);
    else
        for (int sample = 0; sample < layout->colors + layout->has_alpha; sample++)
            unpack_sample(layout, source, sample, count, pixel, pixel_bytes);
}

static bool read_block(page *layout, uint32_t x, uint32_t y, uint16_t plane, uint8_t *block, canvas target,
                       ip_error *error) {
    ip_libtiff *tiff = &layout->tiff;
    size_t row_bytes = block_row_bytes(layout);
    size_t rows = ip_min_size(layout->block_height, layout->height - y);
    tmsize_t room = (tmsize_t)(row_bytes * layout->block_height);
    tmsize_t size = layout->is_tiled
                        ? tiff->call.TIFFReadEncodedTile(
                              tiff->handle, tiff->call.TIFFComputeTile(tiff->handle, x, y, 0, plane), block, room)
                        : tiff->call.TIFFReadEncodedStrip(
                              tiff->handle, tiff->call.TIFFComputeStrip(tiff->handle, y, plane), block, room);
    if (size < (tmsize_t)(rows * row_bytes))
        return ip_libtiff_fail(tiff, error);
    for (size_t row = 0; row < rows; row++)
        unpack_row(layout, block + row * row_bytes, plane, ip_min_size(layout->block_width, layout->width - x),
                   target.pixels + (y + row) * target.stride + x * target.pixel_bytes, target.pixel_bytes);
    return true;
}

static bool read_blocks(page *layout, canvas target, ip_arena *arena, ip_error *error) {
    // Zeroed, because some of libtiff's codecs pass over damaged rows with a warning.
    uint8_t *block = ip_arena_take_zeroed(arena, block_row_bytes(layout) * layout->block_height);
    uint32_t maximum = (1U << layout->bits) - 1;
    layout->levels = ip_arena_take(arena, maximum + 1);
    if (!block || !target.pixels || !layout->levels)
        return ip_fail_memory(error);
    for (uint32_t value = 0; value <= maximum; value++)
        layout->levels[value] = ip_scale_to_byte(value, maximum);
    int planes = layout->has_planes ? layout->colors + layout->has_alpha : 1;
    for (int plane = 0; plane < planes; plane++)
        for (uint64_t y = 0; y < layout->height; y += layout->block_height)
            for (uint64_t x = 0; x < layout->width; x += layout->block_width)
                if (!read_block(layout, (uint32_t)x, (uint32_t)y, (uint16_t)plane, block, target, error))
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
                                              ip_libtiff_short(tiff, TIFFTAG_ORIENTATION, 1), 1))
        return ip_libtiff_fail(tiff, error);
    for (int y = 0; y < image->shape.height; y++) {
        uint8_t *sample = ip_row(image, y);
        for (int x = 0; x < image->shape.width; x++, next++)
            for (int c = 0; c < 3; c++)
                *sample++ = (uint8_t)(*next >> 8 * c);
    }
    return true;
}

static bool read_pixels(page *layout, ip_bytes profile, ip_image *image, ip_arena *arena, ip_error *error) {
    if (layout->colors == 0)
        return read_through_rgba(layout, image, arena, error);
    if (layout->colors == INKS) {
        size_t pixel_bytes = INKS + layout->has_alpha;
        canvas inks = {ip_arena_take(arena, pixel_bytes * layout->width * layout->height), pixel_bytes * layout->width,
                       pixel_bytes};
        return read_blocks(layout, inks, arena, error) &&
               ip_convert_inks((ip_inks){inks.pixels, (int)pixel_bytes, false}, profile, image, error);
    }
    if (!read_blocks(layout, (canvas){image->pixels, image->stride, (size_t)image->shape.channels}, arena, error))
        return false;
    if (layout->is_premultiplied)
        ip_unpremultiply(image);
    return layout->photometric != PHOTOMETRIC_CIELAB || ip_convert_from_lab(image, error);
}

bool ip_tiff_decode(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                    ip_image *image, ip_error *error) {
    (void)options;
    page layout = {0};
    bool decoded = open_page(&layout, file, error) && read_pixels(&layout, header->metadata.icc, image, arena, error);
    ip_libtiff_close(&layout.tiff);
    return decoded;
}
#endif
