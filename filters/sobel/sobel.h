// The Sobel gradient's size, |gx| + |gy|.
//
// That equals max(|gx + gy|, |gx - gy|), and each of those is twice the difference between two opposite corners of the
// window, where a corner is three samples. So both devices need only sums of three and no signs.
#pragma once

#include "shared/stencil/window.h"

IP_BEGIN_C

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_sobel_rows);
ip_gpu_launcher ip_sobel_launch;

IP_END_C
