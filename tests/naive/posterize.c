#include "support/naive_color.h"

#include <math.h>

static void curve(const double *counts, const ip_value *values, double *levels) {
    (void)counts;
    for (int v = 0; v < 256; v++)
        levels[v] = v - fmod(v, pow(2, 8 - values[0].integer));
}

ip_image naive_posterize(const ip_image *source, const naive_context *context) {
    return naive_tone(source, context, curve);
}
