// What the stencil stages share on both devices: the border rules, and the start of their constants.
#pragma once

#include "pipeline/stage.h"

IP_BEGIN_C

typedef enum ip_border { IP_BORDER_REFLECT, IP_BORDER_REPEAT } ip_border;

IP_SHARED int ip_border_index(int index, int size, ip_border border) {
    return border == IP_BORDER_REFLECT ? ip_reflect(index, size) : ip_clamp(index, 0, size - 1);
}

// The same for a sample's place in an interleaved row of `width` pixels.
IP_SHARED int ip_border_sample(int sample, int width, int channels, ip_border border) {
    int pixel = (sample < 0 ? sample - channels + 1 : sample) / channels;
    return sample + (ip_border_index(pixel, width, border) - pixel) * channels;
}

// A stencil's constants begin with an int, its radius: how many pixels its window reaches each way.
IP_SHARED int ip_stencil_radius(const void *constants) {
    return *(const int *)constants;
}

// Adds a step that keeps the shape, with a copy of `constants` and the radius as its variant.
ip_step *ip_add_stencil(ip_planner *planner, const ip_operation *operation, const void *constants, size_t size,
                        ip_error *error);
ip_rect ip_stencil_reads(const ip_step *step, ip_rect target);

// A line is a CPU stencil's working copy of a row, with room before and after it for the border and for a vector.
enum { IP_LINE_SLACK = 64 };

static inline size_t ip_line_margin(ip_shape shape, int radius) {
    return ip_round_up((size_t)radius * (size_t)shape.channels, IP_LINE_SLACK) + IP_LINE_SLACK;
}

// In samples, margins included.
static inline size_t ip_line_length(ip_shape shape, int radius) {
    return ip_round_up((size_t)shape.width * (size_t)shape.channels, IP_LINE_SLACK) + 2 * ip_line_margin(shape, radius);
}

IP_END_C
