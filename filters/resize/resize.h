// Resizing is a pass along the rows and a pass along the columns, each with a table of weights made by the planner.
#pragma once

#include "pipeline/stage.h"
#include "shared/alpha.h"

IP_BEGIN_C

enum { IP_WEIGHT_BITS = 22, IP_WEIGHT_HALF = 1 << (IP_WEIGHT_BITS - 1), IP_GROUP_TAPS = 4 };

// Processors multiply narrow numbers much faster than 32-bit ones, so the table holds each weight in two forms.
enum { IP_WEIGHT_DIGITS = 3 };

// Four weights in base 256, lowest digit first.
typedef struct ip_weight_group {
    int8_t digits[IP_WEIGHT_DIGITS][IP_GROUP_TAPS];
} ip_weight_group;

// Two weights, each 256 * high + low.
typedef struct ip_weight_pair {
    int16_t high[2], low[2];
} ip_weight_pair;

// The source pixels that make one target pixel. Its weights follow it, with zeros around them to fill whole groups.
typedef struct ip_taps {
    int first, count;
    int lead;        // zeros before the first weight; along a row they reach back to a multiple of IP_GROUP_TAPS
    int most_groups; // the same for the whole pass
} ip_taps;

// The constants of a pass. An ip_taps for each target column or row follows, `pitch` bytes apart.
typedef struct ip_resize_pass {
    int pitch;
    int across; // where the target starts in the direction that the pass leaves alone
    int most_taps;
    int panel_steps; // enough for any IP_PANEL_TARGETS neighbouring targets
    float scale;     // source pixels for each target pixel
} ip_resize_pass;

IP_SHARED const ip_taps *ip_taps_at(const ip_resize_pass *pass, int index) {
    return (const ip_taps *)((const uint8_t *)(pass + 1) + (size_t)index * (size_t)pass->pitch);
}

// An upper bound on the source pixels under so many neighbouring targets. The factor covers the rounding of `scale`.
static inline size_t ip_pixels_under(const ip_resize_pass *pass, int targets) {
    return (size_t)((targets - 1) * 1.000001 * pass->scale) + 1 + (size_t)pass->most_taps;
}

IP_SHARED const ip_weight_pair *ip_weight_pairs(const ip_taps *taps) {
    return (const ip_weight_pair *)(taps + 1);
}

IP_SHARED const ip_weight_group *ip_weight_groups(const ip_taps *taps) {
    return (const ip_weight_group *)(ip_weight_pairs(taps) + taps->most_groups * (IP_GROUP_TAPS / 2));
}

IP_SHARED int ip_tap_weight(const ip_taps *taps, int tap) {
    unsigned place = (unsigned)(taps->lead + tap);
    const ip_weight_pair *pair = ip_weight_pairs(taps) + place / 2;
    return 256 * pair->high[place % 2] + pair->low[place % 2];
}

// The CPU's pass along the rows keeps this many source pixels of IP_RESIZE_BAND rows in its scratch memory, or one
// target pixel's taps if those are more, up to a limit.
enum { IP_RESIZE_BAND = 16, IP_RESIZE_WINDOW = 192, IP_RESIZE_MOST_WINDOW_TAPS = 8192 };

IP_SHARED int ip_resize_window(const ip_resize_pass *pass) {
    return IP_RESIZE_WINDOW + 2 * ip_min(pass->most_taps, IP_RESIZE_MOST_WINDOW_TAPS);
}

// The GPU keeps the weights in its scratch memory, in panels: see kernels/resize/panels.cuh.
enum {
    IP_PANEL_TARGETS = 16,
    IP_PANEL_STEP_TAPS = 32,
    IP_PANEL_ALIGNMENT = 8, // of its first source pixel, at most
    IP_PANEL_STEP_BYTES = IP_PANEL_TARGETS * IP_PANEL_STEP_TAPS * IP_WEIGHT_DIGITS,
};

typedef enum ip_filter { IP_LANCZOS, IP_BICUBIC, IP_BILINEAR, IP_BOX, IP_NEAREST } ip_filter;

// One direction of a resize from `source` to `target` pixels, of which `count` from `first` on are wanted.
typedef struct ip_resize_axis {
    int source, target;
    int first, count;
} ip_resize_axis;

bool ip_add_resize_passes(ip_planner *planner, ip_filter filter, ip_resize_axis x, ip_resize_axis y, ip_error *error);

// The constants are ints: the source column of each target column, then the source row of each target row.
bool ip_add_nearest(ip_planner *planner, ip_resize_axis x, ip_resize_axis y, ip_error *error);

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_resize_width_rows);
IP_DECLARE_VARIANTS(ip_cpu_rows, ip_resize_height_rows);
IP_DECLARE_VARIANTS(ip_cpu_rows, ip_nearest_rows);
ip_gpu_launcher ip_resize_width_launch, ip_resize_height_launch, ip_nearest_launch;

IP_END_C
