#pragma once

#include "shared/channels/channels.h"

IP_BEGIN_C

// The asset is this header and then the mark's rows, without padding. Each pixel is a word: red, green, blue and alpha
// from the lowest byte up, with the opacity already in the alpha. The RGB profile of these pixels, if any, follows.
typedef struct ip_mark {
    int width, height;
    uint32_t profile_size;
    bool in_color;
    double opacity_to_come; // for a mark that is scaled first
} ip_mark;

// The constants: where the mark's top left corner lies. It may be outside the image.
typedef struct ip_mark_place {
    int x, y;
} ip_mark_place;

IP_SHARED const uint32_t *ip_mark_row(const ip_mark *mark, int y) {
    return (const uint32_t *)(mark + 1) + (size_t)y * (size_t)mark->width;
}

IP_SHARED uint32_t ip_over_255(uint32_t value) {
    return (value + (value >> 8)) >> 8;
}

// `top` over `bottom`, with Pillow's rounding: the top's share of the colour has 7 more bits than a sample.
IP_SHARED uint32_t ip_composite(uint32_t top, uint32_t bottom) {
    enum { EXTRA_BITS = 7 };
    uint32_t top_alpha = top >> 24, bottom_alpha = bottom >> 24;
    if (top_alpha == 0)
        return bottom;
    uint32_t coverage = top_alpha * 255 + bottom_alpha * (255 - top_alpha);
    uint32_t share = bottom_alpha == 255 ? top_alpha << EXTRA_BITS : (top_alpha * 255 * 255 << EXTRA_BITS) / coverage;
    uint32_t rest = (255 << EXTRA_BITS) - share, result = ip_over_255(coverage + 128) << 24;
    for (int shift = 0; shift < 24; shift += 8) {
        uint32_t sum = (top >> shift & 255) * share + (bottom >> shift & 255) * rest + (128 << EXTRA_BITS);
        result |= ip_over_255(sum) >> EXTRA_BITS << shift;
    }
    return result;
}

// Reads and decodes the file, turns it upright and makes the asset of it. Fails with IP_ERROR_USAGE.
bool ip_load_mark(const char *path, double opacity, bool to_be_scaled, ip_arena *arena, ip_bytes *asset,
                  ip_error *error);

// The mark in the colours of the picture so far, and at `width` unless that is 0. It is empty where the picture's
// profile has no way back from sRGB.
bool ip_fit_mark(ip_planner *planner, ip_bytes asset, int width, ip_bytes *fitted, ip_error *error);

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_overlay_rows);
ip_gpu_launcher ip_overlay_launch;

IP_END_C
