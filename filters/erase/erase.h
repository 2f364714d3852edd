#pragma once

#include "pipeline/operation.h"

IP_BEGIN_C

typedef struct ip_erasure {
    ip_rect area;   // within the image, and not empty
    uint32_t pixel; // with the first channel in the lowest byte
} ip_erasure;

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_erase_rows);
ip_gpu_launcher ip_erase_launch;

IP_END_C
