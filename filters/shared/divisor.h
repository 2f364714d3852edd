// Exact division by a number that is known only at run time, as a multiplication.
#pragma once

#include "core/portable.h"

typedef struct ip_divisor {
    uint32_t multiplier, shift, half;
} ip_divisor;

// For 1 <= value <= 2^30. The multiplier is 2^shift / value rounded up, so times `value` it is less than `value` too
// large. A dividend below 2^31 keeps that excess below 2^shift, where it cannot change the quotient.
IP_SHARED ip_divisor ip_divisor_of(uint32_t value) {
    uint32_t shift = 31;
    while ((1U << (shift - 31)) < value)
        shift++;
    ip_divisor divisor = {(uint32_t)((((uint64_t)1 << shift) + value - 1) / value), shift, value / 2};
    return divisor;
}

// Halves round up. The dividend and half the divisor together must be below 2^31.
IP_SHARED uint32_t ip_divide_rounding(uint32_t dividend, ip_divisor divisor) {
    return (uint32_t)(((uint64_t)(dividend + divisor.half) * divisor.multiplier) >> divisor.shift);
}
