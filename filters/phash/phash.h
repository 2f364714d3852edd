// The lowest frequencies of a cosine transform, in doubles. Both devices add in one order, with the host's cosines.
#pragma once

#include "shared/measure/hash.h"

IP_BEGIN_C

enum { IP_PHASH_SIDE = 32 };

// The asset.
typedef struct ip_phash_basis {
    double cosines[IP_PHASH_SIDE][IP_HASH_SIDE]; // by place and frequency
} ip_phash_basis;

// Coefficients that are equal but for rounding, as a flat or symmetric picture's zeros are, must tie.
IP_SHARED bool ip_phash_exceeds(double coefficient, double other) {
    return coefficient - other > 1e-6;
}

// A coefficient is above the median when it exceeds half of them.
IP_SHARED bool ip_phash_is_set(const double *coefficients, int index) {
    int exceeded = 0;
    for (int other = 0; other < IP_HASH_SIZE; other++)
        exceeded += ip_phash_exceeds(coefficients[index], coefficients[other]);
    return exceeded >= IP_HASH_SIZE / 2;
}

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_phash_rows);
ip_gpu_launcher ip_phash_launch;

IP_END_C
