// The plain version of each stage, which shares no code with the shipped ones. Each tests/naive/NAME.c defines
// `naive_function naive_NAME`; the build finds it, and the parity tests demand one for every stage.
#pragma once

#include "pipeline/stage.h"

typedef struct naive_context {
    const ip_stage_use *use;
    ip_color background;
    ip_arena *arena;
    uint64_t *measurement; // zeroed; a measuring stage fills it in the layout of its operation
} naive_context;

// Returns the result, which may be `source` itself. An image without pixels means that the stage must refuse it.
typedef ip_image naive_function(const ip_image *source, const naive_context *context);

// NULL when there is none.
naive_function *naive_for(const char *stage_name);

ip_image naive_image(const naive_context *context, ip_shape shape);

// A sample of an 8-bit interleaved image.
static inline uint8_t *naive_at(const ip_image *image, int x, int y, int channel) {
    return image->pixels + (size_t)y * image->stride + (size_t)x * (size_t)image->shape.channels + (size_t)channel;
}

// The source's channels at another size, with pixel (x, y) taken from (x0 + xx * x + xy * y, y0 + yx * x + yy * y), or
// from `fill` where that lies outside.
typedef struct naive_motion {
    int width, height;
    int x0, xx, xy, y0, yx, yy;
    uint8_t fill[IP_MAX_CHANNELS];
} naive_motion;

ip_image naive_move(const ip_image *source, const naive_context *context, naive_motion motion);
