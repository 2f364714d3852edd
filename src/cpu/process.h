// An image's whole way on the CPU.
#pragma once

#include "work/work.h"

// About how much host memory ip_cpu_process takes.
size_t ip_cpu_process_memory(const ip_workshop *shop, const ip_work *work, const ip_plan *plan);

// Decodes, runs the stages and encodes a work whose header was read, all in the workshop's scratch.
void ip_cpu_process(ip_workshop *shop, ip_work *work);
