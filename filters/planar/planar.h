#pragma once

#include "pipeline/operation.h"

IP_BEGIN_C

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_planar_rows);
ip_gpu_launcher ip_planar_launch;

IP_END_C
