// The alpha rule of the smoothing stages: a tap's colour counts as much as the tap is opaque.
#pragma once

#include "core/portable.h"

// The bits of a 32-bit word of samples that belong to alpha.
IP_SHARED uint32_t ip_alpha_bits(int channels) {
    return channels == 2 ? 0xFF00FF00U : channels == 4 ? 0xFF000000U : 0;
}

// Σ w·a·c / Σ w·a for a positive divisor, halves rounded up; exact once it is clipped to 0 to 255. A 64-bit division is
// slow on both devices. The ceiling of the float quotient is the result or one above it, and the remainder that tells
// which is small enough for 32 bits.
IP_SHARED int ip_unclipped_quotient(int64_t color_sum, int alpha_sum) {
#ifdef __CUDA_ARCH__
    float reciprocal;
    uint32_t above;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"((float)alpha_sum));
    asm("cvt.rpi.sat.u16.f32 %0, %1;" : "=r"(above) : "f"((float)color_sum * reciprocal));
#else
    float quotient = (float)color_sum / (float)ip_max(alpha_sum, 1);
    uint32_t above = quotient < 0 ? 0 : quotient > 255 ? 256 : (uint32_t)quotient + 1;
#endif
    return (int)above + ((int)((uint32_t)color_sum + (uint32_t)(alpha_sum >> 1) - above * (uint32_t)alpha_sum) >> 31);
}

// `unweighted` stands where the divisor is not positive. It also stands where all taps have one alpha. With weights
// that sum exactly to their scale the quotient gives that by itself; other callers must test for it.
IP_SHARED int ip_weighted_color(int64_t color_sum, int alpha_sum, int unweighted) {
    return alpha_sum > 0 ? ip_clamp(ip_unclipped_quotient(color_sum, alpha_sum), 0, 255) : unweighted;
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
