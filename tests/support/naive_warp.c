#include "support/naive_warp.h"

#include <math.h>
#include <string.h>

uint8_t naive_fill(ip_color color, int channels, int channel) {
    if (channels % 2 == 0 && channel == channels - 1)
        return color.alpha;
    if (channels < 3)
        return (uint8_t)((19595 * color.red + 38470 * color.green + 7471 * color.blue + 32768) / 65536);
    return channel == 0 ? color.red : channel == 1 ? color.green : color.blue;
}

static bool is_inside(const ip_image *source, const double *point) {
    return point[0] >= 0 && point[0] < source->shape.width && point[1] >= 0 && point[1] < source->shape.height;
}

static bool stays_small(const double *row, ip_shape shape) {
    double across = shape.width * row[0], down = shape.height * row[1];
    return fabs(row[2]) < 32768 && fabs(across + row[2]) < 32768 && fabs(down + row[2]) < 32768 &&
           fabs(across + down + row[2]) < 32768;
}

static double in_65536ths(double value) {
    return floor(value * 65536 + 0.5) / 65536;
}

// Sums of 65536ths are exact in doubles, so one walk serves with and without fixed point.
static void take_nearest(const ip_image *source, const ip_image *result, const double *matrix) {
    bool fixed = (matrix[1] != 0 || matrix[3] != 0) && stays_small(matrix, result->shape) &&
                 stays_small(matrix + 3, result->shape);
    double start[2], along[2], down[2];
    for (int axis = 0; axis < 2; axis++) {
        const double *row = matrix + 3 * axis;
        along[axis] = fixed ? in_65536ths(row[0]) : row[0];
        down[axis] = fixed ? in_65536ths(row[1]) : row[1];
        start[axis] = fixed ? in_65536ths(row[2] + row[0] / 2 + row[1] / 2) : row[2] + row[1] / 2 + row[0] / 2;
    }
    for (int y = 0; y < result->shape.height; y++) {
        double point[] = {start[0], start[1]};
        for (int x = 0; x < result->shape.width; x++) {
            if (is_inside(source, point))
                memcpy(naive_at(result, x, y, 0), naive_at(source, (int)point[0], (int)point[1], 0),
                       (size_t)source->shape.channels);
            point[0] += along[0];
            point[1] += along[1];
        }
        start[0] += down[0];
        start[1] += down[1];
    }
}

static double weighted_sample(const ip_image *source, int x, int y, int channel) {
    int last = source->shape.channels - 1;
    const uint8_t *pixel =
        naive_at(source, ip_clamp(x, 0, source->shape.width - 1), ip_clamp(y, 0, source->shape.height - 1), 0);
    return last % 2 && channel < last ? round(pixel[channel] * pixel[last] / 255.0) : pixel[channel];
}

static double between(const double *values, double t, bool cubic) {
    double before = values[0], from = values[1], to = values[2], after = values[3];
    if (!cubic)
        return from + (to - from) * t;
    double sum = -before + from - to + after;
    sum = 2 * (before - from) + to - after + t * sum;
    sum = -before + to + t * sum;
    return from + t * sum;
}

static uint8_t interpolated(const ip_image *source, const double *point, int channel, bool cubic) {
    double x = point[0] - 0.5, y = point[1] - 0.5, rows[4];
    for (int i = 0; i < 4; i++) {
        double samples[4];
        for (int k = 0; k < 4; k++)
            samples[k] = weighted_sample(source, (int)floor(x) - 1 + k, (int)floor(y) - 1 + i, channel);
        rows[i] = between(samples, x - floor(x), cubic);
    }
    return (uint8_t)fmin(fmax(between(rows, y - floor(y), cubic), 0), 255);
}

static void interpolate(const ip_image *source, const ip_image *result, const double *matrix, bool cubic) {
    int last = source->shape.channels - 1;
    for (int y = 0; y < result->shape.height; y++) {
        for (int x = 0; x < result->shape.width; x++) {
            double point[] = {matrix[0] * (x + 0.5) + matrix[1] * (y + 0.5) + matrix[2],
                              matrix[3] * (x + 0.5) + matrix[4] * (y + 0.5) + matrix[5]};
            uint8_t *pixel = naive_at(result, x, y, 0);
            for (int c = 0; c <= last && is_inside(source, point); c++)
                pixel[c] = interpolated(source, point, c, cubic);
            for (int c = 0; c < last && last % 2 && pixel[last]; c++)
                pixel[c] = (uint8_t)ip_min(255 * pixel[c] / pixel[last], 255);
        }
    }
}

ip_image naive_warp(const ip_image *source, const naive_context *context, ip_shape shape, const double *matrix) {
    const char *filter = context->use->values[1].text;
    ip_image result = naive_image(context, shape);
    for (int y = 0; y < shape.height; y++)
        for (int i = 0; i < shape.width * shape.channels; i++)
            *naive_at(&result, 0, y, i) = naive_fill(context->use->values[2].color, shape.channels, i % shape.channels);
    if (strcmp(filter, "nearest") == 0)
        take_nearest(source, &result, matrix);
    else
        interpolate(source, &result, matrix, strcmp(filter, "bicubic") == 0);
    return result;
}
