#ifdef IP_WITH_TIFF
#include "codec/tiff/pixels.h"

#include "codec/alpha.h"
#include "codec/metadata/color.h"

// Where samples go: into the image, or into a buffer of inks.
typedef struct canvas {
    uint8_t *pixels;
    size_t stride, samples; // of a row and of a pixel
    bool is_wide;           // it takes the stored values, as uint16_t
} canvas;

static int stored_sample(const ip_tiff_layout *layout, int channel) {
    return channel < layout->colors ? channel : layout->alpha_sample;
}

// Unpacks one channel of `count` pixels, to the canvas's sample `first` on. libtiff has put 16-bit samples in the
// machine's byte order.
static void unpack_channel(const ip_tiff_layout *layout, const uint8_t *source, int channel, size_t count,
                           canvas target, size_t first) {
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

static bool is_as_stored(const ip_tiff_layout *layout, canvas target) {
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

static void unpack_row(const ip_tiff_layout *layout, const uint8_t *source, int plane, size_t count, canvas target,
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

static bool read_block(ip_tiff_layout *layout, uint32_t x, uint32_t y, int channel, uint8_t *block, canvas target,
                       ip_error *error) {
    ip_libtiff *tiff = &layout->tiff;
    uint16_t plane = (uint16_t)stored_sample(layout, channel);
    size_t row_bytes = ip_tiff_block_row_bytes(layout);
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

static bool read_blocks(ip_tiff_layout *layout, canvas target, ip_arena *arena, ip_error *error) {
    // Zeroed, because some of libtiff's codecs pass over damaged rows with a warning.
    uint8_t *block = ip_arena_take_zeroed(arena, ip_tiff_block_row_bytes(layout) * layout->block_height);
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
static bool read_through_rgba(ip_tiff_layout *layout, const ip_image *image, ip_arena *arena, ip_error *error) {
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
static bool read_straight(ip_tiff_layout *layout, canvas target, ip_arena *arena, ip_error *error) {
    if (!ip_tiff_needs_wide_canvas(layout)) {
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

static bool read_wide(ip_tiff_layout *layout, const ip_image *image, ip_arena *arena, ip_error *error) {
    size_t channels = (size_t)image->shape.channels;
    if (!read_blocks(layout, (canvas){image->pixels, image->stride / 2, channels, true}, arena, error))
        return false;
    bool needs_settling = layout->is_premultiplied || (layout->has_alpha && layout->bits < 16);
    for (int y = 0; needs_settling && y < image->shape.height; y++)
        ip_settle_wide_alpha(ip_row_16(image, y), layout->width * channels, channels, (1U << layout->bits) - 1,
                             layout->is_premultiplied);
    return true;
}

// As libtiff sees the strips, after it has mended the wrong sizes of some writers.
static bool strips_adjoin(const ip_tiff_layout *layout, uint64_t *start) {
    const ip_libtiff *tiff = &layout->tiff;
    const uint64_t *offsets = NULL, *sizes = NULL;
    if (!tiff->call.TIFFGetField(tiff->handle, TIFFTAG_STRIPOFFSETS, &offsets) ||
        !tiff->call.TIFFGetField(tiff->handle, TIFFTAG_STRIPBYTECOUNTS, &sizes) || !offsets || !sizes)
        return false;
    uint64_t row_bytes = ip_tiff_block_row_bytes(layout);
    *start = offsets[0];
    for (uint64_t strip = 0, y = 0; y < layout->height; strip++, y += layout->block_height)
        if (offsets[strip] != *start + y * row_bytes ||
            sizes[strip] < ip_min_size(layout->block_height, layout->height - y) * row_bytes)
            return false;
    return *start > 0 && ip_bytes_hold(tiff->file, *start, layout->height * row_bytes);
}

ip_plain_rows ip_tiff_find_plain_rows(const ip_tiff_layout *layout, ip_shape shape, ip_bytes file) {
    const ip_libtiff *tiff = &layout->tiff;
    bool is_wide = shape.sample == IP_U16;
    uint64_t start;
    if (!is_as_stored(layout, (canvas){.samples = (size_t)shape.channels, .is_wide = is_wide}) ||
        layout->colors != ip_color_channels(shape.channels) || layout->is_premultiplied || layout->is_tiled ||
        ip_libtiff_short(tiff, TIFFTAG_COMPRESSION, 0) != COMPRESSION_NONE ||
        ip_libtiff_short(tiff, TIFFTAG_FILLORDER, 0) != FILLORDER_MSB2LSB || !strips_adjoin(layout, &start))
        return (ip_plain_rows){0};
    return (ip_plain_rows){(size_t)(tiff->file.data - file.data) + start, is_wide && layout->directory.big_endian};
}

bool ip_tiff_read_pixels(ip_tiff_layout *layout, ip_bytes ink_profile, ip_image *image, ip_arena *arena,
                         ip_error *error) {
    if (image->shape.sample == IP_U16)
        return read_wide(layout, image, arena, error);
    if (layout->colors == 0)
        return read_through_rgba(layout, image, arena, error);
    if (layout->colors == IP_TIFF_INKS) {
        size_t samples = IP_TIFF_INKS + layout->has_alpha, stride = samples * layout->width;
        canvas inks = {ip_arena_take(arena, stride * layout->height), stride, samples, false};
        return read_straight(layout, inks, arena, error) &&
               ip_convert_inks((ip_inks){inks.pixels, (int)samples, false}, ink_profile, image, error);
    }
    return read_straight(layout, (canvas){image->pixels, image->stride, (size_t)image->shape.channels, false}, arena,
                         error) &&
           (layout->photometric != PHOTOMETRIC_CIELAB || ip_convert_from_lab(image, error));
}
#endif
