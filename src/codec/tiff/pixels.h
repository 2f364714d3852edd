// The pixels of a TIFF's page. libtiff decompresses; the samples are unpacked here, because its RGBA reader multiplies
// by alpha and truncates 16 bits.
#pragma once

#include "codec/palette.h"
#include "codec/tiff/libtiff.h"

enum { IP_TIFF_INKS = 4 };

typedef struct ip_tiff_layout {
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
} ip_tiff_layout;

static inline size_t ip_tiff_block_row_bytes(const ip_tiff_layout *layout) {
    size_t samples = (size_t)layout->block_width * (size_t)(layout->has_planes ? 1 : layout->samples);
    return ip_divide_up(samples * (size_t)layout->bits, 8);
}

static inline bool ip_tiff_needs_wide_canvas(const ip_tiff_layout *layout) {
    return layout->is_premultiplied && layout->bits > 8;
}

ip_plain_rows ip_tiff_find_plain_rows(const ip_tiff_layout *layout, ip_shape shape, ip_bytes file);

bool ip_tiff_read_pixels(ip_tiff_layout *layout, ip_bytes ink_profile, ip_image *image, ip_arena *arena,
                         ip_error *error);
