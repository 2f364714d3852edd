// Weighted sums in vectors, for both passes on the CPU.
#pragma once

#include "resize/resize.h"
#include "shared/vector.h"

typedef struct ip_sums {
    ip_vector high, low;
} ip_sums;

IP_SPECIALISED ip_sums ip_start_sums(void) {
    return (ip_sums){ip_splat(0), ip_splat(IP_WEIGHT_HALF)};
}

// Each word of `samples` holds the two samples that `weights` belong to.
IP_SPECIALISED void ip_add_pair(ip_sums *sums, ip_vector samples, const ip_weight_pair *weights) {
    int32_t high, low;
    memcpy(&high, weights->high, sizeof high);
    memcpy(&low, weights->low, sizeof low);
    sums->high += ip_dot_pairs(samples, ip_splat(high));
    sums->low += ip_dot_pairs(samples, ip_splat(low));
}

// Not yet clipped.
IP_SPECIALISED ip_vector ip_finish_sums(ip_sums sums) {
    return (sums.high + (sums.low >> 8)) >> (IP_WEIGHT_BITS - 8);
}
