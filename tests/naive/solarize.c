#include "support/naive_color.h"

#include <math.h>

static void curve(const double *counts, const ip_value *values, double *levels) {
    (void)counts;
    for (int v = 0; v < 256; v++)
        levels[v] = v >= ceil(values[0].number) ? 255 - v : v;
}

ip_image naive_solarize(const ip_image *source, const naive_context *context) {
    return naive_tone(source, context, curve);
}
