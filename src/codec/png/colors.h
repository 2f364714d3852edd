// From a stored row to pixels, where the two differ: a palette, gray of under 8 bits, or a transparent colour.
#pragma once

#include "core/portable.h"

enum { IP_PNG_PALETTE_COLORS = 256, IP_PNG_RGB_BITS = 24 };

// A pixel has its first channel in the low byte.
typedef struct ip_png_colors {
    int bits;     // of a stored pixel: IP_PNG_RGB_BITS, or up to 8 for an index into `table`
    uint32_t key; // the RGB that is transparent
    uint32_t table[IP_PNG_PALETTE_COLORS];
} ip_png_colors;

// `bits` is the member of that name, apart so that a caller can make it a constant.
IP_SHARED uint32_t ip_png_pixel_at(const ip_png_colors *colors, int bits, const uint8_t *row, uint32_t x) {
    if (bits == IP_PNG_RGB_BITS) {
        const uint8_t *sample = row + 3 * (size_t)x;
        uint32_t color = sample[0] | (uint32_t)sample[1] << 8 | (uint32_t)sample[2] << 16;
        return color == colors->key ? color : color | 0xFF000000;
    }
    size_t end = ((size_t)x + 1) * (size_t)bits;
    return colors->table[row[(end - 1) / 8] >> -end % 8 & ((1U << bits) - 1)];
}
