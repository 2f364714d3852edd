#pragma once

#include "shared/table.h"

#include <math.h>

IP_BEGIN_C

// What `level` becomes when `up_to` pixels have it or a lower one, and `lowest` have the lowest level present.
IP_SHARED uint8_t ip_equalized(int level, uint64_t up_to, uint64_t lowest, uint64_t pixels) {
    if (lowest == pixels)
        return (uint8_t)level;
    if (up_to <= lowest)
        return 0;
    return (uint8_t)rintf((float)(int64_t)(up_to - lowest) * (255.0F / (float)(int64_t)(pixels - lowest)));
}

// Pillow's way, when `below` pixels have a lower level, and `highest` have the highest level present.
IP_SHARED uint8_t ip_equalized_in_steps(int level, uint64_t below, uint64_t highest, uint64_t pixels) {
    uint64_t step = (pixels - highest) / 255;
    return (uint8_t)(step ? ip_min_size((below + step / 2) / step, 255) : (size_t)level);
}

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_equalize_rows);
IP_DECLARE_VARIANTS(ip_cpu_rows, ip_equalize_in_steps_rows);
ip_gpu_launcher ip_equalize_launch, ip_equalize_in_steps_launch;

IP_END_C
