// Each colour sample against the mean of the box around it. Borders repeat.
#pragma once

#include "shared/stencil/window.h"

IP_BEGIN_C

// The largest box holds 2001² samples, whose sum fits 31 bits if they have 8.
enum { IP_ADAPTIVE_MAX_RADIUS = 1000 };
enum { IP_ADAPTIVE_CPU_LINES = 3 };

typedef struct ip_adaptive {
    int radius, offset, area;
    float per_area;
} ip_adaptive;

// OpenCV's mean is a product in float32. Adding 2^23 rounds it to a whole number, as vectors of any age can.
IP_SHARED bool ip_is_above_mean(ip_adaptive box, int level, int sum) {
    return (float)(level + box.offset + (1 << 23)) > (float)sum * box.per_area + 0x1p23F;
}

IP_SHARED bool ip_is_above_mean_16(ip_adaptive box, int level, int64_t sum) {
    return (int64_t)(level + box.offset) * box.area > sum + box.area / 2;
}

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_adaptive_rows);
ip_gpu_launcher ip_adaptive_launch;

IP_END_C
