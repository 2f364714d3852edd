// Runs plans on the CPU. Strips of rows pass through a chain of steps while they are in cache, and OpenMP splits an
// image's rows between `threads`.
#pragma once

#include "cpu/chain.h"
#include "work/timings.h"

IP_BEGIN_C

typedef struct ip_cpu_options {
    ip_isa isa;
    int threads;
    ip_timings *timings;      // optional
    const ip_flag *cancelled; // optional: once it is set, the run fails with IP_ERROR_CANCELLED
} ip_cpu_options;

// `target` and the measurements, by report slot, lie in the arena; a plan that changes no pixel gives `source` back.
bool ip_cpu_run(const ip_plan *plan, const ip_image *source, const ip_cpu_options *options, ip_arena *arena,
                ip_image *target, ip_measurement *measurements, ip_error *error);

// About how much ip_cpu_run takes from the arena.
size_t ip_cpu_memory(const ip_plan *plan, int threads);

IP_END_C
