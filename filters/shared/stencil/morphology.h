// The minimum or maximum of a window: erode and dilate. Taps beyond an edge repeat it, which changes no extremum.
#pragma once

#include "shared/pixel_16.h"
#include "shared/stencil/window.h"

IP_BEGIN_C

// A larger square is made of several steps, each of which has 3x3 taps and nearly triples the side.
enum { IP_MORPHOLOGY_MAX_DENSE_RADIUS = 3 };

typedef struct ip_morphology {
    int radius;
    int spacing; // between taps: 1, or the radius
    bool cross;
    uint8_t inversion; // 255 to dilate, which is to erode the negative
} ip_morphology;

// Whether the window has a GPU kernel of its own.
static inline bool ip_morphology_is_near(const ip_morphology *window) {
    return window->spacing == 1 && window->radius <= (window->cross ? 1 : IP_MORPHOLOGY_MAX_DENSE_RADIUS);
}

bool ip_plan_morphology(const ip_stage_use *use, bool dilates, ip_planner *planner, ip_error *error);

extern const char *const ip_morphology_shapes[];

// clang-format off
#define IP_MORPHOLOGY_PARAMETERS {                                                                                     \
    {.name = "radius", .summary = "pixels that the window reaches each way", .type = IP_INTEGER,                       \
     .minimum = 0, .maximum = 1000, .fallback = "1"},                                                                  \
    {.name = "shape", .summary = "the whole square, or only its middle row and column", .type = IP_WORD,               \
     .words = ip_morphology_shapes, .fallback = "square"}}
// clang-format on

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_morphology_rows);
ip_gpu_launcher ip_morphology_launch;
IP_DECLARE_16(morphology);

IP_END_C
