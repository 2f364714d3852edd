#pragma once

#include "shared/pixel_16.h"
#include "shared/table.h"

#include <math.h>

IP_BEGIN_C

// For 8 bits, the asset is a table of IP_LEVELS words for each channel: the bits of the float that a level becomes. A
// step's variant is its target's sample type.
IP_DECLARE_VARIANTS(ip_cpu_rows, ip_normalize_rows);
ip_gpu_launcher ip_normalize_launch;

// The constants for 16 bits.
typedef struct ip_normalization {
    float means[IP_MAX_CHANNELS], deviations[IP_MAX_CHANNELS];
} ip_normalization;

IP_SHARED float ip_normalized(int level, int white, const ip_normalization *numbers, int channel) {
    return ((float)level / (float)white - numbers->means[channel]) / numbers->deviations[channel];
}

// The nearest IEEE half; a tie goes to the even one.
IP_SHARED uint16_t ip_half_bits(float value) {
    enum { DROPPED_BITS = 13, SMALLEST_NORMAL = 113 << 23, BIAS_DIFFERENCE = 112 << 23, INFINITE = 0x7C00 };
    int magnitude = (int)(ip_float_bits(value) & INT32_MAX);
    int rounded = magnitude + (1 << (DROPPED_BITS - 1)) - 1 + (magnitude >> DROPPED_BITS & 1);
    int normal = ip_min((rounded - BIAS_DIFFERENCE) >> DROPPED_BITS, INFINITE);
    // A float's last bit at 0.5 is worth as much as a subnormal half's.
    int subnormal = (int)(ip_float_bits(fabsf(value) + 0.5F) - ip_float_bits(0.5F));
    int is_subnormal = -(magnitude < SMALLEST_NORMAL);
    return (uint16_t)((subnormal & is_subnormal) | (normal & ~is_subnormal) | (int)(ip_float_bits(value) >> 31 << 15));
}

IP_SHARED float ip_normalized_sample(const ip_task *task, int x, int y, int channel, int channels) {
    return ip_normalized(ip_pixel_16(&task->source, x, y, channels)[channel], IP_WHITE_16,
                         (const ip_normalization *)task->constants, channel);
}

IP_SHARED void ip_to_floats_16(const ip_task *task, int x, int y, int channels) {
    float *to = (float *)(void *)ip_row(&task->target, y) + (ptrdiff_t)x * channels;
    for (int c = 0; c < channels; c++)
        to[c] = ip_normalized_sample(task, x, y, c, channels);
}

IP_SHARED void ip_to_halves_16(const ip_task *task, int x, int y, int channels) {
    for (int c = 0; c < channels; c++)
        ip_pixel_16(&task->target, x, y, channels)[c] = ip_half_bits(ip_normalized_sample(task, x, y, c, channels));
}

IP_DECLARE_16(to_floats);
IP_DECLARE_16(to_halves);

IP_END_C
