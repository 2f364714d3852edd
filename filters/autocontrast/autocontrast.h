// The constants are a uint64_t: how many pixels are cut from each end of a channel's histogram.
#pragma once

#include "shared/table.h"
#include "shared/tones_16.h"

IP_BEGIN_C

// What `level` becomes when `low` and `high` are the ends that remain. The doubles decide where a quotient is whole.
IP_SHARED uint8_t ip_stretched(int level, int low, int high) {
    if (high <= low)
        return (uint8_t)level;
    double scale = 255.0 / (high - low);
    return (uint8_t)ip_clamp((int)(level * scale + -low * scale), 0, 255);
}

IP_SHARED ip_stretch_16 ip_stretch_between_ends(int low, int high) {
    return high > low ? ip_stretch_16_of(low, high, false) : ip_stretch_16_of(0, IP_WHITE_16, false);
}

// The scratch memory holds an ip_stretch_16 for each colour channel, which each device first derives in its own way.
IP_SHARED void ip_autocontrast_16(const ip_task *task, int x, int y, int channels) {
    const uint16_t *from = ip_pixel_16(&task->source, x, y, channels);
    for (int c = 0; c < channels; c++)
        ip_pixel_16(&task->target, x, y, channels)[c] =
            ip_is_alpha(c, channels) ? from[c] : ip_stretched_16(from[c], (const ip_stretch_16 *)task->scratch + c);
}

IP_DECLARE_16(autocontrast);
IP_DECLARE_VARIANTS(ip_cpu_rows, ip_autocontrast_rows);
ip_gpu_launcher ip_autocontrast_launch;

IP_END_C
