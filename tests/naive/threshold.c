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

// How often the index stands in a box whose borders repeat.
static int repeats(int index, int centre, int radius, int size) {
    int first = index == 0 ? centre - radius : index, last = index == size - 1 ? centre + radius : index;
    return last - first + 1;
}

static void threshold_row(const ip_image *source, int y, int channel, const ip_value *values, int *columns,
                          const ip_image *result) {
    int radius = values[1].integer, side = 2 * radius + 1, width = source->shape.width, height = source->shape.height;
    for (int x = 0; x < width; x++) {
        columns[x] = 0;
        for (int v = ip_max(y - radius, 0); v <= ip_min(y + radius, height - 1); v++)
            columns[x] += repeats(v, y, radius, height) * *naive_at(source, x, v, channel);
    }
    for (int x = 0; x < width; x++) {
        int sum = 0;
        for (int u = ip_max(x - radius, 0); u <= ip_min(x + radius, width - 1); u++)
            sum += repeats(u, x, radius, width) * columns[u];
        long mean = lrintf((float)sum * (float)(1.0 / (side * side)));
        *naive_at(result, x, y, channel) = *naive_at(source, x, y, channel) > mean - values[2].integer ? 255 : 0;
    }
}

static ip_image adaptive(const ip_image *source, const naive_context *context) {
    ip_image result = naive_with_channels(source, source->shape.channels, context);
    int *columns = ip_arena_take(context->arena, (size_t)source->shape.width * sizeof *columns);
    for (int c = 0; c < ip_color_channels(source->shape.channels); c++)
        for (int y = 0; y < source->shape.height; y++)
            threshold_row(source, y, c, context->use->values, columns, &result);
    return result;
}

ip_image naive_threshold(const ip_image *source, const naive_context *context) {
    if (context->use->values[0].word == 1)
        return adaptive(source, context);
    return naive_tone(source, context, curve);
}
