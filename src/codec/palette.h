// Colour tables, for the formats that store indices.
#pragma once

#include "core/image.h"

#include <string.h>

enum { IP_PALETTE_SIZE = 256 };

// Entries from `count` on are black.
typedef struct ip_palette {
    uint8_t colors[IP_PALETTE_SIZE][3];
    int count;
    uint8_t alphas[IP_PALETTE_SIZE];
    int alpha_count; // later entries are opaque
} ip_palette;

// The table through which each index gives itself, as gray.
static inline void ip_palette_make_levels(ip_palette *palette) {
    for (palette->count = 0; palette->count < IP_PALETTE_SIZE; palette->count++)
        memset(palette->colors[palette->count], palette->count, 3);
}

// Formats without a gray kind store gray as a table of every level in order, or of black and white.
static inline int ip_palette_channels(const ip_palette *palette) {
    int step = palette->count == 2 ? UINT8_MAX : 1;
    for (int index = 0; index < palette->count; index++)
        for (int c = 0; c < 3; c++)
            if (palette->colors[index][c] != index * step)
                return 3;
    return 1;
}

// Whether its colours say no more than the indices do.
static inline bool ip_palette_is_levels(const ip_palette *palette) {
    return ip_palette_channels(palette) == 1 && palette->count != 2 && palette->alpha_count == 0;
}

static inline void ip_palette_put(const ip_palette *palette, uint8_t index, int color_channels, uint8_t *pixel) {
    if (color_channels == 1)
        *pixel = palette->colors[index][0];
    else
        memcpy(pixel, palette->colors[index], 3);
}

// Sample `index` of a row of `bits`-bit samples, up to 16, with the highest bit first.
static inline uint32_t ip_packed_sample(const uint8_t *row, size_t index, int bits) {
    size_t first_bit = index * (size_t)bits;
    size_t last_bit = first_bit + (size_t)bits - 1;
    uint32_t value = 0;
    for (size_t at = first_bit / 8; at <= last_bit / 8; at++)
        value = value << 8 | row[at];
    return value >> (7 - last_bit % 8) & ((1U << bits) - 1);
}
