// Weighted sums of 16-bit samples. They are floats, so both devices must add them in the same order.
#pragma once

#include "shared/pixel_16.h"

// A colour counts as much as its pixel is opaque, and this much when that is not at all. It never shows beside a
// visible one, and gives the plain mean where there is none.
#define IP_HIDDEN_ALPHA 0x1p-40F

// `alpha` is unused for an image without it.
IP_SHARED float ip_weighed(int level, int alpha, int channel, int channels) {
    if (!ip_has_alpha(channels))
        return (float)level;
    return ((float)alpha + IP_HIDDEN_ALPHA) * (ip_is_alpha(channel, channels) ? 1 : (float)level);
}

IP_SHARED uint16_t ip_rounded_16(float level) {
    return (uint16_t)ip_clamp((int)(level + 0.5F), 0, IP_WHITE_16);
}

// Negative weights can leave a divisor near zero, and so a quotient beyond any int. It is clipped by its bits,
// which have the order of positive floats, because a choice between floats would keep the loop from being vectorised.
IP_SHARED uint16_t ip_unweighed_color(float sum, float alpha_sum) {
    float level = sum / (alpha_sum + (float)(alpha_sum == 0));
    int bits = ip_clamp((int)ip_float_bits(level), 0, (int)ip_float_bits(IP_WHITE_16));
    memcpy(&level, &bits, sizeof level);
    return ip_rounded_16(level);
}

IP_SHARED void ip_store_weighted(uint16_t *pixel, const float *sums, int channels) {
    for (int c = 0; c < channels; c++)
        pixel[c] = ip_has_alpha(channels) && !ip_is_alpha(c, channels) ? ip_unweighed_color(sums[c], sums[channels - 1])
                                                                       : ip_rounded_16(sums[c]);
}
