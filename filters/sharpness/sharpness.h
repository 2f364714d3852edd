// Mixing a sample with Pillow's SMOOTH, whose floats never come near enough to a half to round otherwise than integers.
#pragma once

#include "saturation/saturation.h"
#include "shared/stencil/window.h"

IP_BEGIN_C

typedef struct ip_sharpness {
    int radius; // 1
    float factor;
} ip_sharpness;

// The middle of the 3x3 window counts five times. `weighted` is the window's sum with that.
enum { IP_SMOOTH_EXTRA = 4, IP_SMOOTH_TOTAL = 13 };

IP_SHARED int ip_sharpness_sample(int level, uint16_t weighted, float factor) {
    int smooth = (uint16_t)(weighted + IP_SMOOTH_TOTAL / 2) / IP_SMOOTH_TOTAL;
    return ip_saturated(level, (float)smooth, factor);
}

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_sharpness_rows);
ip_gpu_launcher ip_sharpness_launch;

IP_END_C
