// Where something lies within a larger area.
#pragma once

#include "core/portable.h"

// Three rows of three, as a parameter's words.
extern const char *const ip_places[];

// Where it starts when so many pixels are left over. In the middle, half a pixel rounds up and to the left.
static inline int ip_place_x(int place, int spare) {
    return spare * (place % 3) >> 1;
}

static inline int ip_place_y(int place, int spare) {
    return spare * (place / 3) >> 1;
}
