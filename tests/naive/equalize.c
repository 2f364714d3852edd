#include "support/naive_color.h"

#include <math.h>

static void curve(const double *counts, const ip_value *values, double *levels) {
    (void)values;
    int lowest = 0;
    while (counts[lowest] == 0)
        lowest++;
    double others = 0, sum = 0;
    for (int v = lowest + 1; v < 256; v++)
        others += counts[v];
    for (int v = 0; v < 256; v++) {
        sum += v > lowest ? counts[v] : 0;
        levels[v] = others == 0 ? (float)v : rintf((float)sum * (255 / (float)others));
    }
}

static void pillow_curve(const double *counts, const ip_value *values, double *levels) {
    (void)values;
    double others = 0, last = 0;
    for (int v = 0; v < 256; v++) {
        others += counts[v] ? last : 0;
        last = counts[v] ? counts[v] : last;
    }
    double step = floor(others / 255), sum = floor(step / 2);
    for (int v = 0; v < 256; sum += counts[v++])
        levels[v] = step == 0 ? v : floor(sum / step);
}

ip_image naive_equalize(const ip_image *source, const naive_context *context) {
    return naive_tone(source, context, context->use->values[0].word == 1 ? pillow_curve : curve);
}
