#include "codec/png/decode/decoder.h"

#include "codec/png/decode/inflate.h"
#include "codec/png/decode/layout.h"
#include "codec/png/decode/unfilter.h"
#include "codec/samples.h"

#include <libdeflate.h>

// Narrow bands share a buffer of at least this size, so that the history is not moved after each.
enum { LEAST_FRESH_BYTES = 128 << 10 };

// The filtered stream, a band at a time. The buffer holds the inflater's history, then what has been taken since the
// last move, then what is inflated and not yet taken.
typedef struct stream {
    ip_inflater *inflater;
    uint8_t *buffer, *taken, *inflated;
    size_t capacity;
    uint32_t adler;
} stream;

static size_t buffer_capacity(size_t row_bytes, int height) {
    size_t band_bytes = (row_bytes + 1) * (size_t)ip_min(height, IP_PNG_BAND_ROWS);
    return ip_min_size(IP_INFLATE_WINDOW + ip_max_size(band_bytes, LEAST_FRESH_BYTES),
                       (row_bytes + 1) * (size_t)height);
}

// NULL when the stream has no `size` more bytes.
static const uint8_t *take_bytes(stream *self, size_t size) {
    if ((size_t)(self->taken - self->buffer) + size > self->capacity) {
        size_t dropped = (size_t)(self->taken - self->buffer) - IP_INFLATE_WINDOW;
        memmove(self->buffer, self->buffer + dropped, (size_t)(self->inflated - self->buffer) - dropped);
        self->taken -= dropped;
        self->inflated -= dropped;
    }
    const uint8_t *bytes = self->taken;
    self->taken += size;
    self->inflated = ip_inflate(self->inflater, self->buffer, self->inflated, self->taken);
    if (self->inflated < self->taken)
        return NULL;
    self->adler = libdeflate_adler32(self->adler, bytes, size);
    return bytes;
}

static bool ends_here(stream *self) {
    return ip_inflate(self->inflater, self->buffer, self->inflated, self->taken + 1) == self->taken &&
           self->inflater->state == IP_INFLATE_FINISHED && self->inflater->stated_adler == self->adler;
}

static bool take_band(stream *source, ip_isa isa, ip_png_band *band) {
    static ip_png_unfilterer *const unfilter[] = IP_VARIANTS(ip_png_unfilter);
    size_t pitch = (size_t)band->row_bytes + 1;
    band->filtered = take_bytes(source, pitch * (size_t)band->rows);
    if (!band->filtered)
        return false;
    for (size_t row = 0; row < (size_t)band->rows; row++)
        if (band->filtered[row * pitch] >= IP_PNG_FILTERS)
            return false;
    unfilter[isa](band);
    return true;
}

static bool read_samples(stream *source, ip_isa isa, const ip_image *image) {
    ip_png_band band = {.row_bytes = ip_row_bytes(image->shape),
                        .pixel_bytes = image->shape.channels * ip_sample_bytes(image->shape.sample),
                        .stride = image->stride};
    for (int y = 0; y < image->shape.height; y += IP_PNG_BAND_ROWS) {
        band.rows = ip_min(IP_PNG_BAND_ROWS, image->shape.height - y);
        band.above = y ? ip_row(image, y - 1) : NULL;
        band.target = ip_row(image, y);
        if (!take_band(source, isa, &band))
            return false;
    }
    if (image->shape.sample == IP_U16)
        ip_swap_image(image, image);
    return true;
}

// Where the row has room, a pixel is written as four bytes, and the next overwrites the surplus.
static inline void color_pixels(const ip_png_colors *colors, int bits, const uint8_t *stored, ip_shape shape,
                                uint8_t *row) {
    size_t channels = (size_t)shape.channels;
    uint32_t width = (uint32_t)shape.width, x = 0;
    for (; (width - x) * channels >= sizeof(uint32_t); x++, row += channels)
        memcpy(row, &(uint32_t){ip_png_pixel_at(colors, bits, stored, x)}, sizeof(uint32_t));
    for (; x < width; x++, row += channels)
        memcpy(row, &(uint32_t){ip_png_pixel_at(colors, bits, stored, x)}, channels);
}

static void color_row(const ip_png_colors *colors, const uint8_t *stored, ip_shape shape, uint8_t *row) {
    if (colors->bits == 8) // by far the most common, and faster as a constant
        color_pixels(colors, 8, stored, shape, row);
    else
        color_pixels(colors, colors->bits, stored, shape, row);
}

static bool read_through_colors(stream *source, const ip_png_layout *found, ip_isa isa, ip_arena *arena,
                                const ip_image *image) {
    ip_shape stored = ip_png_stored_shape(found);
    size_t stride = (size_t)ip_row_bytes(stored);
    uint8_t *above = ip_arena_take(arena, stride * (size_t)(1 + ip_min(stored.height, IP_PNG_BAND_ROWS)));
    if (!above)
        return false;
    ip_png_colors colors;
    ip_png_make_colors(found, &colors);
    ip_png_band band = {
        .row_bytes = (int)stride, .pixel_bytes = stored.channels, .target = above + stride, .stride = stride};
    for (int y = 0; y < stored.height; y += IP_PNG_BAND_ROWS) {
        band.rows = ip_min(IP_PNG_BAND_ROWS, stored.height - y);
        if (!take_band(source, isa, &band))
            return false;
        for (int row = 0; row < band.rows; row++)
            color_row(&colors, band.target + (size_t)row * stride, image->shape, ip_row(image, y + row));
        band.above = memcpy(above, band.target + (size_t)(band.rows - 1) * stride, stride);
    }
    return true;
}

bool ip_png_decode_fast(ip_bytes file, ip_isa isa, ip_arena *arena, const ip_image *image) {
    ip_png_layout found;
    if (!ip_png_find_layout(file, image->shape.channels, &found) ||
        (found.ihdr.depth == 16 && (image->shape.sample != IP_U16 || ip_png_needs_colors(&found))))
        return false;
    size_t capacity = buffer_capacity((size_t)ip_row_bytes(ip_png_stored_shape(&found)), image->shape.height);
    ip_inflater *inflater = ip_arena_take(arena, sizeof *inflater);
    uint8_t *buffer = ip_arena_take(arena, capacity + IP_INFLATE_OVERRUN);
    if (!inflater || !buffer)
        return false;
    ip_inflate_start(inflater, found.image_chunks, isa);
    stream source = {inflater, buffer, buffer, buffer, capacity, 1};
    bool read = ip_png_needs_colors(&found) ? read_through_colors(&source, &found, isa, arena, image)
                                            : read_samples(&source, isa, image);
    return read && ends_here(&source);
}

size_t ip_png_fast_decoder_bytes(ip_shape shape) {
    return sizeof(ip_inflater) + buffer_capacity((size_t)ip_row_bytes(shape), shape.height);
}
