// Exact sums over the image's gray, or over that gray's Laplacian, for a mean and a variance. Alpha plays no part.
#pragma once

#include "pipeline/stage.h"

IP_BEGIN_C

// The sum may be negative, in two's complement.
enum { IP_MOMENTS_COUNT, IP_MOMENTS_SUM, IP_MOMENTS_SQUARES, IP_MOMENTS_WORDS };

extern const ip_operation ip_laplacian_moments_operation;

bool ip_add_gray_moments(ip_planner *planner, ip_error *error);

// The Laplacian is the sum of a pixel's four neighbours less four times itself. Borders reflect.
bool ip_add_laplacian_moments(ip_planner *planner, ip_error *error);

// The population's.
double ip_variance_of(ip_measurement moments);

// The CPU keeps rows of gray in its scratch memory, this far apart, with room for a border on either side.
static inline size_t ip_gray_line_pitch(int width) {
    return ip_round_up((size_t)width + 1, IP_ALIGNMENT) + IP_ALIGNMENT;
}

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_gray_moments_rows);
IP_DECLARE_VARIANTS(ip_cpu_rows, ip_laplacian_moments_rows);
ip_gpu_launcher ip_gray_moments_launch, ip_laplacian_moments_launch;

IP_END_C
