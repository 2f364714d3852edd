#include "support/naive_color.h"

static void curve(const double *counts, const ip_value *values, double *levels) {
    (void)counts;
    (void)values;
    for (int v = 0; v < 256; v++)
        levels[v] = 255 - v;
}

ip_image naive_invert(const ip_image *source, const naive_context *context) {
    return naive_tone(source, context, curve);
}
