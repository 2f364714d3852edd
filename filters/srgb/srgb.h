#pragma once

#include "color/conversion.h"
#include "pipeline/stage.h"

IP_BEGIN_C

// Converts the picture so far, if it has a profile, and forgets that.
bool ip_add_srgb(ip_planner *planner, ip_error *error);

// The asset of these starts with the conversion.
IP_DECLARE_VARIANTS(ip_cpu_rows, ip_srgb_matrix_rows);
IP_DECLARE_VARIANTS(ip_cpu_rows, ip_srgb_grid_rows);
ip_gpu_launcher ip_srgb_matrix_launch, ip_srgb_grid_launch;

IP_END_C
