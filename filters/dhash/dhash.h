#pragma once

#include "shared/measure/hash.h"

IP_BEGIN_C

IP_SHARED bool ip_dhash_is_set(const ip_image *small, int index) {
    const uint8_t *pixel = ip_row(small, index / IP_HASH_SIDE) + index % IP_HASH_SIDE;
    return pixel[1] > pixel[0];
}

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_dhash_rows);
ip_gpu_launcher ip_dhash_launch;

IP_END_C
