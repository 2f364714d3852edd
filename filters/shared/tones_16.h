// Tone curves on 16-bit images. Alpha is left alone.
#pragma once

#include "shared/pixel_16.h"

IP_BEGIN_C

// Stretches the levels from `low` to `low + range` over all 65536.
typedef struct ip_stretch_16 {
    int low, range;
    double bias, reciprocal;
} ip_stretch_16;

// Half a unit more than the whole-number bias keeps a product with the reciprocal on the right side of every level.
IP_SHARED ip_stretch_16 ip_stretch_16_of(int low, int high, bool rounds) {
    int range = high - low, bias = rounds ? range / 2 : 0;
    ip_stretch_16 stretch = {low, range, bias + 0.5, 1.0 / range};
    return stretch;
}

IP_SHARED uint16_t ip_stretched_16(int level, const ip_stretch_16 *stretch) {
    double above = ip_clamp(level - stretch->low, 0, stretch->range);
    return (uint16_t)(int)((above * IP_WHITE_16 + stretch->bias) * stretch->reciprocal);
}

// The constants are an ip_stretch_16.
IP_SHARED void ip_levels_16(const ip_task *task, int x, int y, int channels) {
    const uint16_t *from = ip_pixel_16(&task->source, x, y, channels);
    for (int c = 0; c < channels; c++)
        ip_pixel_16(&task->target, x, y, channels)[c] =
            ip_is_alpha(c, channels) ? from[c] : ip_stretched_16(from[c], (const ip_stretch_16 *)task->constants);
}

IP_SHARED void ip_invert_16(const ip_task *task, int x, int y, int channels) {
    const uint16_t *from = ip_pixel_16(&task->source, x, y, channels);
    for (int c = 0; c < channels; c++)
        ip_pixel_16(&task->target, x, y, channels)[c] =
            ip_is_alpha(c, channels) ? from[c] : (uint16_t)(IP_WHITE_16 - from[c]);
}

// The asset is a uint16_t for each level.
IP_SHARED void ip_table_16(const ip_task *task, int x, int y, int channels) {
    const uint16_t *from = ip_pixel_16(&task->source, x, y, channels);
    for (int c = 0; c < channels; c++)
        ip_pixel_16(&task->target, x, y, channels)[c] =
            ip_is_alpha(c, channels) ? from[c] : ((const uint16_t *)task->asset)[from[c]];
}

IP_DECLARE_16(levels);
IP_DECLARE_16(invert);
IP_DECLARE_16(table);

IP_END_C
