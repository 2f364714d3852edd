// Weighted sums in vectors, for both passes on the CPU.
#pragma once

#include "resize/resize.h"
#include "shared/vector.h"

IP_SPECIALISED ip_vector ip_splat_from(const void *memory) {
    int32_t word;
    memcpy(&word, memory, sizeof word);
    return ip_splat(word);
}

// A word of samples holds IP_WORD_TAPS neighbouring taps, which one ip_word_weights belongs to.
#ifdef __AVX512VNNI__
enum { IP_WORD_TAPS = IP_GROUP_TAPS };
typedef ip_weight_group ip_word_weights;
#define ip_weights_of ip_weight_groups

typedef struct ip_sums {
    ip_unsigned_vector digits[IP_WEIGHT_DIGITS];
} ip_sums;

IP_SPECIALISED ip_sums ip_start_sums(void) {
    return (ip_sums){{(ip_unsigned_vector)ip_splat(IP_WEIGHT_HALF)}};
}

IP_SPECIALISED void ip_add_taps(ip_sums *sums, ip_vector samples, const ip_word_weights *weights) {
    // With the intrinsic, GCC copies every sum to another register and back.
    for (int i = 0; i < IP_WEIGHT_DIGITS; i++)
        __asm__("vpdpbusd %2, %1, %0" : "+v"(sums->digits[i]) : "v"(samples), "v"(ip_splat_from(weights->digits[i])));
}

// Not yet clipped.
IP_SPECIALISED ip_vector ip_finish_sums(ip_sums sums) {
    return (ip_vector)(sums.digits[0] + (sums.digits[1] << 8) + (sums.digits[2] << 16)) >> IP_WEIGHT_BITS;
}
#else
enum { IP_WORD_TAPS = 2 };
typedef ip_weight_pair ip_word_weights;
#define ip_weights_of ip_weight_pairs

typedef struct ip_sums {
    ip_vector high, low;
} ip_sums;

IP_SPECIALISED ip_sums ip_start_sums(void) {
    return (ip_sums){ip_splat(0), ip_splat(IP_WEIGHT_HALF)};
}

IP_SPECIALISED void ip_add_taps(ip_sums *sums, ip_vector samples, const ip_word_weights *weights) {
    sums->high += ip_dot_pairs(samples, ip_splat_from(weights->high));
    sums->low += ip_dot_pairs(samples, ip_splat_from(weights->low));
}

IP_SPECIALISED ip_vector ip_finish_sums(ip_sums sums) {
    return (sums.high + (sums.low >> 8)) >> (IP_WEIGHT_BITS - 8);
}
#endif
