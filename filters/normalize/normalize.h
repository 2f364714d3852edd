#pragma once

#include "shared/table.h"

IP_BEGIN_C

// The asset is a table of IP_LEVELS words for each channel: the bits of the float that a level becomes. The host
// makes them, so no device's floating point can change a result. A step's variant is its target's sample type.
IP_DECLARE_VARIANTS(ip_cpu_rows, ip_normalize_rows);
ip_gpu_launcher ip_normalize_launch;

IP_END_C
