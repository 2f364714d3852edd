#include "support/naive_color.h"

#include <math.h>

static void curve(const double *counts, const ip_value *values, double *levels) {
    double pixels = 0, below = 0;
    for (int v = 0; v < 256; v++)
        pixels += counts[v];
    double cut = floor(floor(pixels * values[0].number) / 100);
    int low = 256, high = -1;
    for (int v = 0; v < 256; below += counts[v++]) {
        if (fmin(below + counts[v], pixels - cut) > fmax(below, cut)) {
            low = v < low ? v : low;
            high = v;
        }
    }
    for (int v = 0; v < 256; v++)
        levels[v] = high > low ? floor(v * (255.0 / (high - low)) - low * (255.0 / (high - low))) : v;
}

ip_image naive_autocontrast(const ip_image *source, const naive_context *context) {
    return naive_tone(source, context, curve);
}
