// Resizing 16-bit images: one step that sums down the columns and then along the rows. What lies between is floats,
// neither rounded nor clipped.
#pragma once

#include "resize/resize.h"
#include "shared/stencil/weighted_16.h"

IP_BEGIN_C

// Where an axis's tables are among the constants, in bytes.
typedef struct ip_axis_16 {
    size_t spans;   // an ip_span for each target
    size_t weights; // a float for each tap and target; the targets are neighbours, as a warp reads them
    size_t pitch;   // floats from one tap to the next
} ip_axis_16;

typedef struct ip_resize_16 {
    ip_axis_16 x, y;
    ip_span columns; // those of the source that are read, from a multiple of IP_RESIZE_16_ALIGNMENT on
} ip_resize_16;

enum { IP_RESIZE_16_ALIGNMENT = 8 };

typedef struct ip_taps_16 {
    ip_span span;
    const float *weights;
    size_t pitch;
} ip_taps_16;

IP_SHARED ip_taps_16 ip_taps_16_of(const ip_resize_16 *resize, const ip_axis_16 *axis, int target) {
    const uint8_t *tables = (const uint8_t *)resize;
    ip_taps_16 taps = {((const ip_span *)(const void *)(tables + axis->spans))[target],
                       (const float *)(const void *)(tables + axis->weights) + target, axis->pitch};
    return taps;
}

// Taps are summed in order, in runs of this many. The runs go into a total that remembers what its rounding lost, as in
// Kahan's summation, so that a million taps err no more than a few. All three are floats, or vectors of them.
enum { IP_RUN_TAPS = 8 };

#define IP_ADD_RUN(Type, total, lost, run)                                                                             \
    do {                                                                                                               \
        Type corrected = (run) - (lost), grown = (total) + corrected;                                                  \
        (lost) = (grown - (total)) - corrected;                                                                        \
        (total) = grown;                                                                                               \
    } while (0)

// Floats in a row of sums down the columns, with room for whole vectors.
IP_SHARED size_t ip_resize_16_line(int pixels, int channels) {
    return ip_round_up((size_t)pixels * (size_t)channels, 64);
}

// The CPU's scratch memory has a band of so many lines before the pass along the rows and after it, and a few more.
enum { IP_RESIZE_16_BAND = 16, IP_RESIZE_16_LINES = 4 };

// Not for IP_NEAREST.
bool ip_add_resize_16(ip_planner *planner, ip_filter filter, ip_resize_axis x, ip_resize_axis y, ip_error *error);

// The constants are those of ip_add_nearest.
IP_SHARED void ip_nearest_16(const ip_task *task, int x, int y, int channels) {
    const int *table = (const int *)task->constants;
    const uint16_t *from = ip_pixel_16(&task->source, table[x], table[task->target.shape.width + y], channels);
    for (int c = 0; c < channels; c++)
        ip_pixel_16(&task->target, x, y, channels)[c] = from[c];
}

IP_DECLARE_16(resize);
IP_DECLARE_16(nearest);

IP_END_C
