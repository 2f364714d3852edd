// The mean of a box of 16-bit samples, from running sums down the columns and then along their rows. The sums are exact
// in 64 bits: the largest is 2001² * 65535², below 2^54.
#pragma once

#include "blur/blur.h"
#include "shared/pixel_16.h"

IP_BEGIN_C

// A pixel has a sum for each channel; with alpha, also one for each colour times alpha.
enum { IP_MOST_BOX_SUMS = 2 * IP_MAX_CHANNELS - 1 };

IP_SHARED int ip_box_sums(int channels) {
    return ip_has_alpha(channels) ? 2 * channels - 1 : channels;
}

// Moves a column's window on by one pixel. Starting it, a caller passes black as the one that leaves.
IP_SHARED void ip_slide_box(uint64_t *sums, const uint16_t *entering, const uint16_t *leaving, int channels) {
    for (int c = 0; c < channels; c++)
        sums[c] += (uint64_t)entering[c] - leaving[c];
    for (int c = 0; c < ip_box_sums(channels) - channels; c++)
        sums[channels + c] +=
            (uint64_t)entering[c] * entering[channels - 1] - (uint64_t)leaving[c] * leaving[channels - 1];
}

// Rounded to nearest. An odd area leaves no quotient near a half, so the reciprocal's error cannot show.
IP_SHARED void ip_store_box_mean(uint16_t *pixel, const uint64_t *sums, double per_area, int channels) {
    uint64_t alpha = sums[channels - 1];
    for (int c = 0; c < channels; c++) {
        double raised_mean = (double)(int64_t)sums[c] * per_area + 0.5;
        pixel[c] = ip_has_alpha(channels) && !ip_is_alpha(c, channels) && alpha
                       ? (uint16_t)((sums[channels + c] + alpha / 2) / alpha)
                       : (uint16_t)(int)raised_mean;
    }
}

// Makes pixels [first, end) of a row, from the sums of all its columns.
IP_SHARED void ip_blur_along_16(const uint64_t *columns, int width, int radius, int first, int end, uint16_t *row,
                                int channels) {
    const int count = ip_box_sums(channels);
    const double per_area = 1 / ((2.0 * radius + 1) * (2.0 * radius + 1));
    uint64_t sums[IP_MOST_BOX_SUMS] = {0};
    for (int x = first - radius; x < first + radius; x++)
        for (int i = 0; i < count; i++)
            sums[i] += columns[(size_t)ip_reflect(x, width) * count + i];
    for (int x = first; x < end; x++) {
        const uint64_t *entering = columns + (size_t)ip_reflect(x + radius, width) * count;
        const uint64_t *leaving = columns + (size_t)ip_reflect(x - radius, width) * count;
        for (int i = 0; i < count; i++)
            sums[i] += entering[i];
        ip_store_box_mean(row + (size_t)x * channels, sums, per_area, channels);
        for (int i = 0; i < count; i++)
            sums[i] -= leaving[i];
    }
}

IP_DECLARE_16(blur);

IP_END_C
