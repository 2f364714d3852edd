// An image's whole way on the CPU.
#pragma once

#include "work/work.h"

#include <stdatomic.h>

// About how much host memory ip_cpu_process takes. This plans the work, and fails it if its header alone drops it.
size_t ip_cpu_process_memory(ip_workshop *shop, ip_work *work);

// Decoding that is interleaved with the stages counts with them.
typedef struct ip_cpu_seconds {
    double decode, stages;
    double encode[IP_MAX_OUTPUTS];
} ip_cpu_seconds;

// Decodes, runs the stages and encodes a work whose header was read, all in the workshop's scratch. Once the optional
// `cancelled` is set, outputs may fail with IP_ERROR_CANCELLED.
ip_cpu_seconds ip_cpu_process(ip_workshop *shop, ip_work *work, const atomic_bool *cancelled);
