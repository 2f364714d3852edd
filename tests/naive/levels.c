#include "support/naive_color.h"

static void curve(const double *counts, const ip_value *values, double *levels) {
    (void)counts;
    for (int v = 0; v < 256; v++)
        levels[v] = 255 * (v - values[0].numbers[0]) / (values[0].numbers[1] - values[0].numbers[0]);
}

ip_image naive_levels(const ip_image *source, const naive_context *context) {
    return naive_tone(source, context, curve);
}
