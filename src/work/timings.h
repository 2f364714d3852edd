// Where the time went, summed over all workers: by phase, and by step under the stages.
#pragma once

#include "core/portable.h"

IP_BEGIN_C

enum { IP_MAX_TIMINGS = 64, IP_TIMING_NAME_SIZE = 48 };

typedef struct ip_timing {
    char name[IP_TIMING_NAME_SIZE];
    bool on_gpu;
    double seconds;
} ip_timing;

// In the order of first use. Zeroed, it is empty.
typedef struct ip_timings {
    ip_timing entries[IP_MAX_TIMINGS];
    int count;
} ip_timings;

// Does nothing when `timings` is NULL.
void ip_timings_add(ip_timings *timings, const char *name, bool on_gpu, double seconds);
void ip_timings_merge(ip_timings *total, const ip_timings *part);

// Into the order in which an image meets them. That of first use depends on which image came first.
struct ip_pipeline;
void ip_timings_sort(ip_timings *timings, const struct ip_pipeline *pipeline);

IP_END_C
