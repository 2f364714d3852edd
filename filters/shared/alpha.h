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

// The same where no weight is negative, in 32 bits and without a branch, so that it vectorises. The colours' sum is
// 256 * high + low. It may wrap around, because only its small distance from the estimate is needed exactly.
IP_SHARED uint32_t ip_weighted_mean(uint32_t high, uint32_t low, uint32_t alpha_sum, uint32_t unweighted) {
    int divisor = ip_max((int)alpha_sum, 1);
    float color_sum = (float)(int)high * 256 + (float)(int)low;
#ifdef __CUDA_ARCH__
    uint32_t estimate = (uint32_t)__fdividef(color_sum, (float)divisor);
#else
    uint32_t estimate = (uint32_t)(int)(color_sum / (float)divisor);
#endif
    int remainder = (int)((high << 8) + low - estimate * alpha_sum);
    return estimate + (remainder >= divisor - (divisor >> 1)) + (alpha_sum == 0 ? unweighted : 0);
}
