#pragma once

#include "pipeline/stage.h"

IP_BEGIN_C

// The measurement is IP_LEVELS counts for each of IP_MAX_CHANNELS channels, one channel after the other.
// For a 16-bit image it is IP_LEVELS_16 counts for each channel that the image has.
enum { IP_LEVELS = 256, IP_LEVELS_16 = 65536 };

extern const ip_operation ip_histogram_operation;
const ip_operation *ip_histogram_operation_for(ip_shape shape);

static inline int ip_level_count(ip_measurement histogram) {
    return histogram.sample == IP_U16 ? IP_LEVELS_16 : IP_LEVELS;
}

// A histogram in IP_LEVELS bins of `levels_a_bin` levels each, which is the least power of two that holds its colours.
typedef struct ip_binned_histogram {
    uint64_t counts[IP_LEVELS];
    int levels_a_bin;
} ip_binned_histogram;

ip_binned_histogram ip_bin_histogram(ip_measurement histogram, int channel);

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_histogram_rows);
IP_DECLARE_VARIANTS(ip_cpu_rows, ip_histogram_16_rows);
ip_gpu_launcher ip_histogram_launch, ip_histogram_16_launch;

void ip_histogram_chart(ip_measurement histogram, int columns, ip_text *text);
bool ip_histogram_plot(const ip_measurement *totals, int count, ip_arena *arena, ip_image *picture, ip_error *error);

IP_END_C
