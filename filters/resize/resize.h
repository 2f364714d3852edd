// Resizing is a pass along the rows and a pass along the columns. The planner gives a pass only the parameters of its
// axis, and each device derives the weights in the form that suits it.
#pragma once

#include "pipeline/stage.h"
#include "shared/stencil/alpha.h"

IP_BEGIN_C

enum { IP_WEIGHT_BITS = 22, IP_WEIGHT_HALF = 1 << (IP_WEIGHT_BITS - 1) };

// Processors multiply narrow numbers much faster than 32-bit ones, so a weight may be split into signed bytes.
enum { IP_WEIGHT_DIGITS = 3 };

// In base 256, lowest digit first.
IP_SHARED int8_t ip_weight_digit(int weight, int digit) {
    return (int8_t)((weight + 0x8080 % (1 << 8 * digit)) >> 8 * digit);
}

typedef enum ip_filter { IP_LANCZOS, IP_BICUBIC, IP_BILINEAR, IP_BOX, IP_NEAREST } ip_filter;

// One direction of a resize from `source` to `target` pixels, of which `count` from `first` on are wanted.
typedef struct ip_resize_axis {
    int source, target;
    int first, count;
} ip_resize_axis;

typedef struct ip_span {
    int first, count;
} ip_span;

// The constants of a pass. Lanczos's weights follow, `most_taps` ints for each target, because they depend on the
// host's sine.
typedef struct ip_resize_pass {
    double scale; // source pixels for each target pixel
    ip_filter filter;
    ip_resize_axis axis;
    // Pixel p of the step's source is pixel origin + direction * p of the axis. With -1, the targets run backwards too.
    int origin, direction;
    int across;      // where the target starts in the direction that the pass leaves alone
    int most_taps;   // or one fewer
    int panel_steps; // enough for any IP_PANEL_TARGETS neighbouring targets
    size_t cpu_table_offset;
} ip_resize_pass;

ip_resize_pass ip_resize_pass_for(ip_filter filter, ip_resize_axis axis);

// An upper bound on the source pixels under so many neighbouring targets.
static inline size_t ip_pixels_under(const ip_resize_pass *pass, int targets) {
    return (size_t)((targets - 1) * 1.000001 * pass->scale) + 1 + (size_t)pass->most_taps;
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

// A pass rounds to 8 bits, so the order of the two shows in the result. Pillow has changed it.
typedef enum ip_pass_order { IP_PILLOW_12, IP_PILLOW_13 } ip_pass_order;

bool ip_add_resize_passes(ip_planner *planner, ip_filter filter, ip_pass_order order, ip_resize_axis x,
                          ip_resize_axis y, ip_error *error);

// The constants are ints: the source column of each target column, then the source row of each target row.
bool ip_add_nearest(ip_planner *planner, ip_resize_axis x, ip_resize_axis y, ip_error *error);

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_resize_width_rows);
IP_DECLARE_VARIANTS(ip_cpu_rows, ip_resize_height_rows);
IP_DECLARE_VARIANTS(ip_cpu_rows, ip_nearest_rows);
ip_gpu_launcher ip_resize_width_launch, ip_resize_height_launch, ip_nearest_launch;

IP_END_C
