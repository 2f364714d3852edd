// The Gaussian filter on 16-bit images: down the columns and then along the rows, in floats.
//
// A sum starts at zero and takes weight * (before + after) for each distance from the radius down to 1, and last
// weight * centre. Taking the small terms first keeps its error below a quarter of a level at any radius.
#pragma once

#include "shared/pixel_16.h"
#include "shared/stencil/bell.h"

IP_BEGIN_C

typedef struct ip_gaussian_16 {
    int radius;
    float weights[IP_BELL_MAX_RADIUS + 1]; // by distance from the centre
} ip_gaussian_16;

enum { IP_GAUSSIAN_16_CPU_LINES = 2 };

IP_DECLARE_16(gaussian);

IP_END_C
