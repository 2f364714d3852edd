#include "support/naive_hash.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

ip_image naive_phash(const ip_image *source, const naive_context *context) {
    ip_image small = naive_small_gray(source, 32, 32, context);
    double coefficients[64] = {0}, sorted[64];
    for (int v = 0; v < 8; v++)
        for (int u = 0; u < 8; u++)
            for (int y = 0; y < 32; y++)
                for (int x = 0; x < 32; x++)
                    coefficients[8 * v + u] += *naive_at(&small, x, y, 0) * cos(M_PI * u * (2 * x + 1) / 64) *
                                               cos(M_PI * v * (2 * y + 1) / 64);
    memcpy(sorted, coefficients, sizeof sorted);
    qsort(sorted, 64, sizeof *sorted, compare);
    for (int i = 0; i < 64; i++)
        naive_add_hash_bit(coefficients[i] > (sorted[31] + sorted[32]) / 2 + 5e-7, context);
    return *source;
}
