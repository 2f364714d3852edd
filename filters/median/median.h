// The median of a square window.
#pragma once

#include "shared/pixel_16.h"
#include "shared/stencil/window.h"

IP_BEGIN_C

enum { IP_MEDIAN_MAX_RADIUS = 3, IP_MEDIAN_MAX_SIDE = 2 * IP_MEDIAN_MAX_RADIUS + 1 };

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_median_rows);
ip_gpu_launcher ip_median_launch;
IP_DECLARE_16(median);

IP_END_C
