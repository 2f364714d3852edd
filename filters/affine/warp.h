// An affine warp in Pillow's arithmetic, whose every rounding shows in the pixels.
#pragma once

#include "shared/pixel_16.h"

IP_BEGIN_C

// Pillow finds the nearest pixel in three ways, which disagree where a point falls near an edge.
typedef enum ip_warp_method {
    IP_WARP_LISTED,  // nearest, along the axes: a list of ints follows with each column's source, then each row's
    IP_WARP_FIXED,   // nearest, in 16.16 fixed point
    IP_WARP_STEPPED, // nearest, beyond that range: sums of doubles along a row. Each row's first ip_point follows.
    IP_WARP_BILINEAR,
    IP_WARP_BICUBIC,
} ip_warp_method;

typedef struct ip_point {
    double x, y;
} ip_point;

typedef struct ip_fixed_axis {
    uint32_t start, along_row, down;
} ip_fixed_axis;

// Pixels travel as one word, with the first channel in its lowest byte.
typedef struct ip_warp {
    ip_geometry to_source;
    ip_fixed_axis x, y;
    ip_warp_method method;
    uint32_t fill;
} ip_warp;

IP_SHARED uint32_t ip_pixel_word(const uint8_t *row, int x, int channels) {
    uint32_t word = 0;
    for (int c = 0; c < channels; c++)
        word |= (uint32_t)row[x * channels + c] << 8 * c;
    return word;
}

// -1 outside.
IP_SHARED int ip_index_under(double place, int size) {
    return place >= 0 && place < size ? (int)place : -1;
}

IP_SHARED uint32_t ip_pixel_or_fill(const ip_warp *warp, const ip_image *source, int x, int y, int channels) {
    bool inside = (unsigned)x < (unsigned)source->shape.width && (unsigned)y < (unsigned)source->shape.height;
    return inside ? ip_pixel_word(ip_row(source, y), x, channels) : warp->fill;
}

IP_SHARED int ip_fixed_index(ip_fixed_axis axis, int x, int y) {
    return (int)(axis.start + axis.along_row * (uint32_t)x + axis.down * (uint32_t)y) >> 16;
}

IP_SHARED int ip_premultiplied_sample(const uint8_t *pixel, int channel, int channels) {
    if (!ip_has_alpha(channels) || channel == channels - 1)
        return pixel[channel];
    int product = pixel[channel] * pixel[channels - 1] + 128;
    return (product + (product >> 8)) >> 8;
}

IP_SHARED uint32_t ip_unpremultiplied_word(uint32_t word, int channels) {
    uint32_t alpha = word >> 8 * (channels - 1);
    if (!ip_has_alpha(channels) || alpha == 0 || alpha == 255)
        return word;
    uint32_t result = alpha << 8 * (channels - 1);
    for (int c = 0; c < channels - 1; c++)
        result |= (uint32_t)ip_min((int)(255 * (word >> 8 * c & 255) / alpha), 255) << 8 * c;
    return result;
}

// The curve through 2 or 4 values of any type of number, at `t` between the middle two.
#define IP_LINE_THROUGH(v, t) ((v)[0] + ((v)[1] - (v)[0]) * (t))
#define IP_CUBIC_THROUGH(v, t)                                                                                         \
    ((v)[1] + (t) * ((v)[2] - (v)[0] +                                                                                 \
                     (t) * (2 * ((v)[0] - (v)[1]) + (v)[2] - (v)[3] + (t) * ((v)[1] - (v)[0] - (v)[2] + (v)[3]))))

// The pixels around a point. Those beyond an edge repeat it.
typedef struct ip_warp_taps {
    const uint8_t *rows[4];
    int offsets[4];
    ip_point fraction;
} ip_warp_taps;

// False where the point lies outside.
IP_SHARED bool ip_find_warp_taps(const ip_warp *warp, const ip_image *source, int x, int y, int count, int channels,
                                 ip_warp_taps *taps) {
    const ip_geometry *map = &warp->to_source;
    int width = source->shape.width, height = source->shape.height;
    ip_point point = {map->a * (x + 0.5) + map->b * (y + 0.5) + map->c,
                      map->d * (x + 0.5) + map->e * (y + 0.5) + map->f};
    if (point.x < 0 || point.x >= width || point.y < 0 || point.y >= height)
        return false;
    int left = point.x < 0.5 ? -1 : (int)(point.x - 0.5), top = point.y < 0.5 ? -1 : (int)(point.y - 0.5);
    taps->fraction.x = point.x - 0.5 - left;
    taps->fraction.y = point.y - 0.5 - top;
    for (int i = 0; i < count; i++) {
        taps->rows[i] = ip_row(source, ip_clamp(top + i + 1 - count / 2, 0, height - 1));
        taps->offsets[i] = ip_clamp(left + i + 1 - count / 2, 0, width - 1) * channels;
    }
    return true;
}

IP_SHARED uint32_t ip_interpolated_word(const ip_warp_taps *taps, int count, int channels) {
    uint32_t word = 0;
    for (int c = 0; c < channels; c++) {
        double across[4];
        for (int i = 0; i < count; i++) {
            int samples[4];
            for (int k = 0; k < count; k++)
                samples[k] = ip_premultiplied_sample(taps->rows[i] + taps->offsets[k], c, channels);
            across[i] =
                count == 2 ? IP_LINE_THROUGH(samples, taps->fraction.x) : IP_CUBIC_THROUGH(samples, taps->fraction.x);
        }
        double level =
            count == 2 ? IP_LINE_THROUGH(across, taps->fraction.y) : IP_CUBIC_THROUGH(across, taps->fraction.y);
        word |= (uint32_t)ip_clamp((int)level, 0, 255) << 8 * c;
    }
    return word;
}

// `list` is what follows the warp in the constants.
IP_SHARED ip_point ip_warp_row_start(const void *list, int y, ip_warp_method method) {
    ip_point unused = {0, 0};
    return method == IP_WARP_STEPPED ? ((const ip_point *)list)[y] : unused;
}

// For IP_WARP_STEPPED, a row's pixels must be asked for in order, with one `cursor` that began at the row's start.
IP_SHARED uint32_t ip_warped_word(const ip_warp *warp, const void *list, const ip_image *source, int target_width,
                                  int x, int y, ip_point *cursor, ip_warp_method method, int channels) {
    if (method == IP_WARP_LISTED)
        return ip_pixel_or_fill(warp, source, ((const int *)list)[x], ((const int *)list)[target_width + y], channels);
    if (method == IP_WARP_FIXED)
        return ip_pixel_or_fill(warp, source, ip_fixed_index(warp->x, x, y), ip_fixed_index(warp->y, x, y), channels);
    if (method == IP_WARP_STEPPED) {
        int column = ip_index_under(cursor->x, source->shape.width),
            row = ip_index_under(cursor->y, source->shape.height);
        cursor->x += warp->to_source.a;
        cursor->y += warp->to_source.d;
        return ip_pixel_or_fill(warp, source, column, row, channels);
    }
    int count = method == IP_WARP_BILINEAR ? 2 : 4;
    ip_warp_taps taps;
    bool inside = ip_find_warp_taps(warp, source, x, y, count, channels, &taps);
    return ip_unpremultiplied_word(inside ? ip_interpolated_word(&taps, count, channels) : warp->fill, channels);
}

// In the order of ip_warp_filter_names, which ends with NULL.
typedef enum ip_warp_filter { IP_WARP_FILTER_NEAREST, IP_WARP_FILTER_BILINEAR, IP_WARP_FILTER_BICUBIC } ip_warp_filter;
extern const char *const ip_warp_filter_names[];

// `to_source` takes a point of the target to the source's, and must have an inverse.
bool ip_add_warp(ip_planner *planner, ip_geometry to_source, int width, int height, ip_warp_filter filter,
                 ip_color fill, ip_error *error);

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_warp_rows);
ip_gpu_launcher ip_warp_launch;
IP_DECLARE_16(warp_nearest);
IP_DECLARE_16(warp_bilinear);
IP_DECLARE_16(warp_bicubic);

IP_END_C
