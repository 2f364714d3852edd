// The alpha rule of the smoothing stages: a tap's colour counts as much as the tap is opaque.
#pragma once

#include "core/portable.h"

// Σ w·a·c / Σ w·a for a positive divisor, halves rounded up and clipped. A 64-bit division is slow on both devices, and
// the floor of the float quotient is the result or one below it.
IP_SHARED int ip_weighted_quotient(int64_t color_sum, int alpha_sum) {
#ifdef __CUDA_ARCH__
    int estimate = (int)min(__float2uint_rz((float)color_sum * __fdividef(1, (float)alpha_sum)), 254U);
#else
    float quotient = (float)color_sum / (float)ip_max(alpha_sum, 1);
    int estimate = quotient < 0 ? 0 : quotient > 254 ? 254 : (int)quotient;
#endif
    return estimate + (color_sum - (int64_t)estimate * alpha_sum >= alpha_sum - (alpha_sum >> 1));
}

// `unweighted` stands where the divisor is not positive. It also stands where all taps have one alpha. With weights
// that sum exactly to their scale the quotient gives that by itself; other callers must test for it.
IP_SHARED int ip_weighted_color(int64_t color_sum, int alpha_sum, int unweighted) {
    return alpha_sum > 0 ? ip_weighted_quotient(color_sum, alpha_sum) : unweighted;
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
