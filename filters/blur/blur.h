// The mean of a square box.
#pragma once

#include "shared/divisor.h"
#include "shared/stencil/alpha.h"
#include "shared/stencil/window.h"

IP_BEGIN_C

// The largest box holds 2001² samples, whose sum stays below 2^30.
enum { IP_BLUR_MAX_RADIUS = 1000 };

// From this radius on, the GPU first sums each column down to every IP_BLUR_CHECKPOINT_ROWS-th row, so that a block
// can start anywhere without reading a whole window.
enum { IP_BLUR_CHECKPOINT_RADIUS = 100, IP_BLUR_CHECKPOINT_ROWS = 32 };

enum { IP_BLUR_CPU_LINES = 6 };

typedef struct ip_blur {
    int radius;
    ip_divisor area;
} ip_blur;

// A checkpoint has a 32-bit sum for each sample; with alpha, four for each colour sample. The kernels work on up to 16
// pixels at a time.
IP_SHARED size_t ip_blur_checkpoint_sums(ip_shape shape) {
    size_t per_pixel = (size_t)ip_color_channels(shape.channels) * (ip_has_alpha(shape.channels) ? 4 : 1);
    return ip_round_up((size_t)shape.width, 16) * per_pixel;
}

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_blur_rows);
ip_gpu_launcher ip_blur_launch, ip_blur_launch_wide;

IP_END_C
