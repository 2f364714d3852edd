// Where a picture's points go. (0, 0) is the top left corner of the first pixel.
#pragma once

#include "core/portable.h"

IP_BEGIN_C

// The point (x, y) goes to (a x + b y + c, d x + e y + f).
typedef struct ip_geometry {
    double a, b, c, d, e, f;
} ip_geometry;

static inline ip_geometry ip_geometry_unmoved(void) {
    ip_geometry unmoved = {1, 0, 0, 0, 1, 0};
    return unmoved;
}

static inline ip_geometry ip_geometry_then(ip_geometry first, ip_geometry second) {
    ip_geometry both = {second.a * first.a + second.b * first.d,
                        second.a * first.b + second.b * first.e,
                        second.a * first.c + second.b * first.f + second.c,
                        second.d * first.a + second.e * first.d,
                        second.d * first.b + second.e * first.e,
                        second.d * first.c + second.e * first.f + second.f};
    return both;
}

static inline bool ip_geometry_moves(ip_geometry geometry) {
    return geometry.a != 1 || geometry.b != 0 || geometry.c != 0 || geometry.d != 0 || geometry.e != 1 ||
           geometry.f != 0;
}

static inline bool ip_geometry_swaps_axes(ip_geometry geometry) {
    return geometry.a == 0 && geometry.e == 0;
}

IP_END_C
