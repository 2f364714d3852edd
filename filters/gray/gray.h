#pragma once

#include "shared/pixel_16.h"

IP_BEGIN_C

// The BT.601 weights in 65536ths. They sum to 65536, so the result needs no clipping.
enum { IP_GRAY_RED = 19595, IP_GRAY_GREEN = 38470, IP_GRAY_BLUE = 7471 };

IP_SHARED uint32_t ip_gray_of(uint32_t red, uint32_t green, uint32_t blue) {
    return (IP_GRAY_RED * red + IP_GRAY_GREEN * green + IP_GRAY_BLUE * blue + 32768) >> 16;
}

// A decoder that is asked for one channel does just this.
extern const ip_operation ip_gray_operation;

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_gray_rows);
ip_gpu_launcher ip_gray_launch;
IP_DECLARE_16(gray);

IP_END_C
