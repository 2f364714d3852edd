// Weighted sums in vectors, for both passes on the CPU.
#pragma once

#include "resize/table.h"
#include "shared/simd/vector.h"

IP_SPECIALISED ip_vector ip_splat_from(const void *memory) {
    int32_t word;
    memcpy(&word, memory, sizeof word);
    return ip_splat(word);
}

// A word of samples holds IP_WORD_TAPS neighbouring taps, which one ip_word_weights belongs to.
#ifdef __AVX512VNNI__
enum { IP_WORD_TAPS = IP_GROUP_TAPS };
typedef ip_weight_group ip_word_weights;

IP_SPECIALISED void ip_set_weight(ip_word_weights *weights, unsigned place, int weight) {
    for (int digit = 0; digit < IP_WEIGHT_DIGITS; digit++)
        weights[place / IP_WORD_TAPS].digits[digit][place % IP_WORD_TAPS] = ip_weight_digit(weight, digit);
}

IP_SPECIALISED int ip_get_weight(const ip_word_weights *weights, unsigned place) {
    int weight = 0;
    for (int digit = IP_WEIGHT_DIGITS - 1; digit >= 0; digit--)
        weight = 256 * weight + weights[place / IP_WORD_TAPS].digits[digit][place % IP_WORD_TAPS];
    return weight;
}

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

IP_SPECIALISED ip_vector ip_sums_with_half(ip_sums sums) {
    return (ip_vector)(sums.digits[0] + (sums.digits[1] << 8) + (sums.digits[2] << 16));
}
#else
enum { IP_WORD_TAPS = 2 };
typedef ip_weight_pair ip_word_weights;

IP_SPECIALISED void ip_set_weight(ip_word_weights *weights, unsigned place, int weight) {
    weights[place / IP_WORD_TAPS].high[place % IP_WORD_TAPS] = (int16_t)(weight >> 8);
    weights[place / IP_WORD_TAPS].low[place % IP_WORD_TAPS] = (int16_t)(weight & 255);
}

IP_SPECIALISED int ip_get_weight(const ip_word_weights *weights, unsigned place) {
    const ip_weight_pair *pair = weights + place / IP_WORD_TAPS;
    return 256 * pair->high[place % IP_WORD_TAPS] + pair->low[place % IP_WORD_TAPS];
}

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

IP_SPECIALISED ip_vector ip_sums_with_half(ip_sums sums) {
    return (ip_vector)(((ip_unsigned_vector)sums.high << 8) + (ip_unsigned_vector)sums.low);
}
#endif

IP_SPECIALISED const ip_word_weights *ip_weights_of(const ip_taps *taps) {
    return (const ip_word_weights *)(taps + 1);
}

IP_SPECIALISED ip_vector ip_whole_sums(ip_sums sums) {
    return ip_sums_with_half(sums) - IP_WEIGHT_HALF;
}

// Not yet clipped.
IP_SPECIALISED ip_vector ip_finish_sums(ip_sums sums) {
    return ip_sums_with_half(sums) >> IP_WEIGHT_BITS;
}

// ip_weighted_color in vectors, where the colours' sum is 256 * high + low. `varies` says where the taps differ in
// alpha.
IP_SPECIALISED ip_vector ip_weighted_colors(ip_vector high, ip_vector low, ip_vector alpha_sums, ip_vector varies,
                                            ip_vector unweighted) {
    typedef float floats __attribute__((vector_size(IP_VECTOR_BYTES)));
    ip_vector weighs = varies & (alpha_sums > 0), divisors = ip_select(weighs, alpha_sums, ip_splat(1));
    // With the carry moved up, the two parts cannot cancel and leave only their rounding errors.
    floats sums = __builtin_convertvector(high + (low >> 8), floats) * 256 + __builtin_convertvector(low & 255, floats);
    floats quotients = sums / __builtin_convertvector(divisors, floats);
    ip_vector within = (ip_vector)quotients & (quotients > 0);
    ip_vector below =
        __builtin_convertvector((floats)ip_select(quotients < 254, within, (ip_vector)((floats){0} + 254)), ip_vector);
    ip_unsigned_vector remainders = ((ip_unsigned_vector)high << 8) + (ip_unsigned_vector)low -
                                    (ip_unsigned_vector)below * (ip_unsigned_vector)divisors;
    ip_vector rounds_up = ((ip_vector)remainders >= divisors - (divisors >> 1)) | (quotients > 255);
    return ip_select(weighs, below - (rounds_up & (quotients > 0)), unweighted);
}
