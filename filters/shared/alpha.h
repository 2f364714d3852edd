// The alpha rule of the smoothing stages: a tap's colour counts as much as the tap is opaque.
#pragma once

#include "core/portable.h"

// Σ w·a·c / Σ w·a, halves rounded up and clipped. `unweighted` stands where the divisor is not positive.
//
// It also stands where all taps have one alpha. With weights that sum exactly to their scale the quotient gives that
// by itself; other callers must test for it.
IP_SHARED int ip_weighted_color(int64_t color_sum, int64_t alpha_sum, int unweighted) {
    if (alpha_sum <= 0)
        return unweighted;
    if (color_sum <= 0)
        return 0;
    if (color_sum >= 255 * alpha_sum)
        return 255;
    // A 64-bit division is slow on both devices. The floor of the float quotient is the result or one below it.
    int estimate = (int)((float)color_sum / (float)alpha_sum);
    return estimate + (2 * color_sum >= (2 * estimate + 1) * alpha_sum);
}
