// The constants are a uint64_t: how many pixels are cut from each end of a channel's histogram.
#pragma once

#include "shared/table.h"

IP_BEGIN_C

// What `level` becomes when `low` and `high` are the ends that remain. The doubles decide where a quotient is whole.
IP_SHARED uint8_t ip_stretched(int level, int low, int high) {
    if (high <= low)
        return (uint8_t)level;
    double scale = 255.0 / (high - low);
    return (uint8_t)ip_clamp((int)(level * scale + -low * scale), 0, 255);
}

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_autocontrast_rows);
ip_gpu_launcher ip_autocontrast_launch;

IP_END_C
