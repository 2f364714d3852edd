// An affine warp of a 16-bit image. It picks the 8-bit warp's pixels, but blends them without its roundings.
#pragma once

#include "affine/warp.h"
#include "shared/stencil/weighted_16.h"

IP_BEGIN_C

IP_SHARED void ip_fill_16(const ip_warp *warp, uint16_t *pixel, int channels) {
    for (int c = 0; c < channels; c++)
        pixel[c] = (uint16_t)ip_widened((int)(warp->fill >> 8 * c & 255));
}

// For IP_WARP_STEPPED it multiplies where the 8-bit warp adds up, so that pixels do not depend on each other.
IP_SHARED void ip_warp_nearest_16(const ip_task *task, int x, int y, int channels) {
    const ip_warp *warp = (const ip_warp *)task->constants;
    ip_shape shape = task->source.shape;
    int column = ip_fixed_index(warp->x, x, y), row = ip_fixed_index(warp->y, x, y);
    if (warp->method == IP_WARP_LISTED) {
        column = ((const int *)(warp + 1))[x];
        row = ((const int *)(warp + 1))[task->target.shape.width + y];
    } else if (warp->method == IP_WARP_STEPPED) {
        ip_point start = ip_warp_row_start(warp + 1, y, IP_WARP_STEPPED);
        column = ip_index_under(start.x + x * warp->to_source.a, shape.width);
        row = ip_index_under(start.y + x * warp->to_source.d, shape.height);
    }
    uint16_t *pixel = ip_pixel_16(&task->target, x, y, channels);
    if ((unsigned)column >= (unsigned)shape.width || (unsigned)row >= (unsigned)shape.height)
        ip_fill_16(warp, pixel, channels);
    else
        for (int c = 0; c < channels; c++)
            pixel[c] = ip_pixel_16(&task->source, column, row, channels)[c];
}

IP_SHARED double ip_curve_through(const double *values, int count, double fraction) {
    return count == 2 ? IP_LINE_THROUGH(values, fraction) : IP_CUBIC_THROUGH(values, fraction);
}

IP_SHARED void ip_blend_16(const ip_task *task, int x, int y, int count, int channels) {
    const ip_warp *warp = (const ip_warp *)task->constants;
    uint16_t *pixel = ip_pixel_16(&task->target, x, y, channels);
    ip_warp_taps taps;
    if (!ip_find_warp_taps(warp, &task->source, x, y, count, channels, &taps)) {
        ip_fill_16(warp, pixel, channels);
        return;
    }
    float sums[IP_MAX_CHANNELS];
    for (int c = 0; c < channels; c++) {
        double across[4], samples[4];
        for (int i = 0; i < count; i++) {
            for (int k = 0; k < count; k++) {
                const uint16_t *tap = (const uint16_t *)(const void *)taps.rows[i] + taps.offsets[k];
                samples[k] = ip_weighed(tap[c], tap[channels - 1], c, channels);
            }
            across[i] = ip_curve_through(samples, count, taps.fraction.x);
        }
        sums[c] = (float)ip_curve_through(across, count, taps.fraction.y);
    }
    ip_store_weighted(pixel, sums, channels);
}

IP_SHARED void ip_warp_bilinear_16(const ip_task *task, int x, int y, int channels) {
    ip_blend_16(task, x, y, 2, channels);
}

IP_SHARED void ip_warp_bicubic_16(const ip_task *task, int x, int y, int channels) {
    ip_blend_16(task, x, y, 4, channels);
}

IP_END_C
