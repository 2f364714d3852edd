// Opens one page of a TIFF, and says what it holds.
#ifdef IP_WITH_TIFF
#include "codec/metadata/color_space.h"
#include "codec/pages/list.h"
#include "codec/tiff/pixels.h"
#include "codec/tiff/survey.h"

enum { MOST_SAMPLES = 16 };

static int count_colors(const ip_tiff_layout *layout) {
    switch (layout->photometric) {
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_PALETTE:
        return 1;
    case PHOTOMETRIC_RGB:
    case PHOTOMETRIC_CIELAB:
        return 3;
    case PHOTOMETRIC_SEPARATED:
        return IP_TIFF_INKS;
    default:
        return 0;
    }
}

// libtiff marks a fourth sample that the file leaves unexplained as unspecified, yet its writers mean alpha.
static void find_alpha(ip_tiff_layout *layout) {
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

static bool read_palette(ip_tiff_layout *layout, ip_error *error) {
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

static bool read_block_size(ip_tiff_layout *layout, ip_error *error) {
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

static bool open_directory(ip_tiff_layout *layout, ip_bytes file, const ip_page *wanted, ip_error *error) {
    bool is_found = ip_directory_of_page(file, wanted ? wanted->tiff.directory_at : 0, &layout->directory);
    if (!ip_libtiff_open(&layout->tiff, file, wanted && is_found ? &layout->directory : NULL, error))
        return false;
    if (wanted) // libtiff has read all but the pixels
        layout->tiff.file = ip_bytes_from(file, wanted->tiff.shift);
    return is_found || ip_fail_damaged(error, "TIFF", "its first directory cannot be read");
}

static bool open_page(ip_tiff_layout *layout, ip_bytes file, const ip_page *wanted, const ip_decode_options *options,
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

static double read_dpi(const ip_libtiff *tiff, uint32_t tag) {
    float resolution = 0;
    tiff->call.TIFFGetField(tiff->handle, tag, &resolution);
    int unit = ip_libtiff_short(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
    return resolution * (unit == RESUNIT_INCH ? 1 : unit == RESUNIT_CENTIMETER ? 2.54 : 0);
}

static bool read_colors(const ip_tiff_layout *layout, ip_arena *arena, ip_header *header, ip_error *error) {
    ip_color_space space;
    header->states_colors = true;
    if (layout->colors == 0 && layout->photometric != PHOTOMETRIC_YCBCR) // libtiff converts it to sRGB
        header->metadata.icc = (ip_bytes){0};
    return header->metadata.icc.size || header->storage.is_cmyk_or_lab ||
           !ip_exif_color_space(&layout->directory, &space) || ip_header_set_colors(header, &space, arena, error);
}

static bool describe(const ip_tiff_layout *layout, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                     ip_error *error) {
    const ip_libtiff *tiff = &layout->tiff;
    bool is_gray = layout->colors == 1 && layout->photometric != PHOTOMETRIC_PALETTE;
    if (!ip_header_set_shape(header, layout->width, layout->height, (is_gray ? 1 : 3) + layout->has_alpha, options,
                             error))
        return false;
    if (layout->samples > (layout->colors ? layout->colors : 3) + layout->has_alpha)
        header->notes |= IP_NOTE_EXTRA_CHANNELS;
    header->storage.has_palette = layout->photometric == PHOTOMETRIC_PALETTE;
    header->storage.is_cmyk_or_lab = layout->colors == IP_TIFF_INKS || layout->photometric == PHOTOMETRIC_CIELAB;
    ip_header_set_depth(header, (1U << layout->bits) - 1,
                        options->keep_depth && layout->colors && !header->storage.is_cmyk_or_lab);
    if (tiff->ran_out) // for a tag that the pixels do not need
        header->notes |= IP_NOTE_DAMAGED_EXIF;
    header->decoder_bytes = ip_tiff_block_row_bytes(layout) * layout->block_height;
    if (layout->colors == 0 || layout->colors == IP_TIFF_INKS)
        header->decoder_bytes += (size_t)layout->width * layout->height * (IP_TIFF_INKS + 1);
    if (ip_tiff_needs_wide_canvas(layout))
        header->decoder_bytes += (size_t)layout->width * layout->height * (IP_TIFF_INKS + 1) * sizeof(uint16_t);
    ip_metadata *metadata = &header->metadata;
    metadata->orientation = ip_clamp(ip_libtiff_short(tiff, TIFFTAG_ORIENTATION, 1), 1, 8);
    metadata->dpi_x = read_dpi(tiff, TIFFTAG_XRESOLUTION);
    metadata->dpi_y = read_dpi(tiff, TIFFTAG_YRESOLUTION);
    return (!header->storage.has_palette || ip_header_offer_palette(header, &layout->palette, options, arena, error)) &&
           ip_tiff_survey(&layout->directory, arena, header, error) && read_colors(layout, arena, header, error);
}

bool ip_tiff_read_header(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                         ip_error *error) {
    ip_tiff_layout layout = {0};
    bool read =
        open_page(&layout, file, header->page, options, error) && describe(&layout, options, arena, header, error);
    if (read)
        header->plain_rows = ip_tiff_find_plain_rows(&layout, header->shape, file);
    if (header->plain_rows.offset)
        header->decoder_bytes = 0;
    ip_libtiff_close(&layout.tiff);
    return read;
}

bool ip_tiff_decode(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                    ip_image *image, ip_error *error) {
    ip_tiff_layout layout = {0};
    bool opened = open_page(&layout, file, header->page, options, error);
    if (header->metadata.palette)
        ip_palette_make_levels(&layout.palette);
    bool decoded = opened && ip_tiff_read_pixels(&layout, header->ink_profile, image, arena, error);
    ip_libtiff_close(&layout.tiff);
    return decoded;
}
#endif
