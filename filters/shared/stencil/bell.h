// The Gaussian filter in OpenCV's 8-bit arithmetic, and the unsharp mask that is made of it.
#pragma once

#include "shared/stencil/alpha.h"
#include "shared/stencil/window.h"

IP_BEGIN_C

enum { IP_BELL_MAX_SIGMA = 100, IP_BELL_MAX_RADIUS = 3 * IP_BELL_MAX_SIGMA, IP_BELL_CPU_LINES = 7 };

typedef struct ip_bell {
    int radius;
    int amount;                              // of sharpening, in 256ths; 0 gives the smoothed image itself
    uint8_t weights[IP_BELL_MAX_RADIUS + 1]; // by distance from the centre; a row of them sums to 256
} ip_bell;

// The sample for a sum weighted along both axes.
IP_SHARED int ip_bell_scaled(uint32_t sum) {
    return (int)((sum + 32768) >> 16);
}

IP_SHARED int ip_sharpened(int source, int smoothed, int amount) {
    return ip_clamp(source + ((amount * (source - smoothed) + 128) >> 8), 0, 255);
}

IP_SHARED int ip_bell_result(int smoothed, int source, bool is_alpha, int amount) {
    return amount == 0 ? smoothed : is_alpha ? source : ip_sharpened(source, smoothed, amount);
}

// Pixels each way.
int ip_bell_reach(double sigma);

bool ip_plan_bell(ip_planner *planner, double sigma, int amount, ip_error *error);

#define IP_SIGMA_PARAMETER                                                                                             \
    {                                                                                                                  \
        .name = "sigma", .summary = "the Gaussian's standard deviation in pixels", .type = IP_NUMBER, .minimum = 0.1,  \
        .maximum = IP_BELL_MAX_SIGMA, .fallback = "1"                                                                  \
    }

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_bell_rows);
ip_gpu_launcher ip_bell_launch, ip_bell_launch_wide;

IP_END_C
