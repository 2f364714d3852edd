#pragma once

#include "pipeline/stage.h"

IP_BEGIN_C

// The measurement is IP_LEVELS counts for each of IP_MAX_CHANNELS channels, one channel after the other.
enum { IP_LEVELS = 256 };

extern const ip_operation ip_histogram_operation;

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_histogram_rows);
ip_gpu_launcher ip_histogram_launch;

void ip_histogram_chart(ip_measurement histogram, int columns, ip_text *text);
bool ip_histogram_plot(const ip_measurement *totals, int count, ip_arena *arena, ip_image *picture, ip_error *error);

IP_END_C
