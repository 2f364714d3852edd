#include "support/naive_color.h"

#include <float.h>
#include <math.h>

static int otsu(const double *counts) {
    double total = 0, moment = 0;
    for (int v = 0; v < 256; v++) {
        total += counts[v];
        moment += v * counts[v];
    }
    double weight[2] = {0, 1}, mean[2] = {0, 0}, largest = 0;
    int chosen = 0;
    for (int v = 0; v < 256; v++) {
        double probability = counts[v] * (1 / total);
        mean[0] *= weight[0];
        weight[0] += probability;
        weight[1] = 1 - weight[0];
        if (fmin(weight[0], weight[1]) >= FLT_EPSILON && fmax(weight[0], weight[1]) <= 1.0 - FLT_EPSILON) {
            mean[0] = (mean[0] + v * probability) / weight[0];
            mean[1] = (moment * (1 / total) - weight[0] * mean[0]) / weight[1];
            double between = weight[0] * weight[1] * (mean[0] - mean[1]) * (mean[0] - mean[1]);
            chosen = between > largest ? v : chosen;
            largest = fmax(largest, between);
        }
    }
    return chosen;
}

static void curve(const double *counts, const ip_value *values, double *levels) {
    int level = values[0].word == 0 ? otsu(counts) : values[0].integer;
    for (int v = 0; v < 256; v++)
        levels[v] = 255 * (v > level);
}

ip_image naive_threshold(const ip_image *source, const naive_context *context) {
    return naive_tone(source, context, curve);
}
