// A square kernel of integer weights.
#pragma once

#include "shared/divisor.h"
#include "shared/stencil/window.h"

IP_BEGIN_C

// 15² weights of 32767 times 255, and half the divisor, stay below 2^31.
enum {
    IP_CONVOLVE_MAX_RADIUS = 7,
    IP_CONVOLVE_MAX_SIDE = 2 * IP_CONVOLVE_MAX_RADIUS + 1,
    IP_CONVOLVE_MAX_TAPS = IP_CONVOLVE_MAX_SIDE * IP_CONVOLVE_MAX_SIDE,
    IP_CONVOLVE_MAX_WEIGHT = 32767,
    IP_CONVOLVE_MAX_DIVISOR = 100000000,
};

typedef struct ip_convolution {
    int radius;
    ip_divisor divisor;                    // positive: a negative one has given its sign to the weights
    bool fits_16_bits;                     // any sum and the divisor do, with their signs
    int16_t weights[IP_CONVOLVE_MAX_TAPS]; // by rows
} ip_convolution;

IP_SHARED uint32_t ip_convolved(int sum, ip_divisor divisor) {
    return (uint32_t)ip_min((int)ip_divide_rounding((uint32_t)ip_max(sum, 0), divisor), 255);
}

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_convolve_rows);
ip_gpu_launcher ip_convolve_launch;

IP_END_C
