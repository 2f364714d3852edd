#include "support/naive_window.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Where an index lands that bounces between the ends of 0 to size - 1.
static int naive_mirror(int index, int size) {
    while (size > 1 && (index < 0 || index >= size))
        index = index < 0 ? -index : 2 * (size - 1) - index;
    return size > 1 ? index : 0;
}

int naive_mirrored_at(const ip_image *image, int x, int y, int channel) {
    return *naive_at(image, naive_mirror(x, image->shape.width), naive_mirror(y, image->shape.height), channel);
}

uint8_t naive_quotient(int64_t numerator, int64_t denominator) {
    int64_t quotient = (2 * numerator + denominator) / (2 * denominator);
    return (uint8_t)(quotient < 0 ? 0 : quotient > 255 ? 255 : quotient);
}

bool naive_is_alpha(const ip_image *image, int channel) {
    return image->shape.channels % 2 == 0 && channel == image->shape.channels - 1;
}

// Filters `rows` rows of `size` values and returns them transposed. Taps that reflect onto one place are gathered
// first, which keeps a huge window on a small image quick.
static int64_t *filter_and_transpose(const int64_t *values, int size, int rows, const int *weights, int radius,
                                     ip_arena *arena) {
    int64_t *result = ip_arena_take_zeroed(arena, (size_t)size * (size_t)rows * sizeof *result);
    int64_t *gathered = ip_arena_take_zeroed(arena, (size_t)size * sizeof *gathered);
    for (int x = 0; x < size; x++) {
        for (int tap = -radius; tap <= radius; tap++)
            gathered[naive_mirror(x + tap, size)] += weights[tap + radius];
        for (int from = ip_max(x - radius, 0); from < size && from <= x + radius; from++) {
            for (int y = 0; y < rows; y++)
                result[x * rows + y] += gathered[from] * values[y * size + from];
            gathered[from] = 0;
        }
    }
    return result;
}

static int64_t *window_sums(const ip_image *source, int channel, bool times_alpha, const int *weights, int radius,
                            ip_arena *arena) {
    int width = source->shape.width, height = source->shape.height;
    int64_t *values = ip_arena_take(arena, (size_t)width * (size_t)height * sizeof *values);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            values[y * width + x] = (int64_t)*naive_at(source, x, y, channel) *
                                    (times_alpha ? *naive_at(source, x, y, source->shape.channels - 1) : 1);
    values = filter_and_transpose(values, width, height, weights, radius, arena);
    return filter_and_transpose(values, height, width, weights, radius, arena);
}

ip_image naive_smooth(const ip_image *source, const int *weights, int radius, const naive_context *context) {
    ip_shape shape = source->shape;
    ip_image result = naive_image(context, shape);
    int64_t total = weights[2 * (ptrdiff_t)radius];
    for (int tap = 0; tap < 2 * radius; tap++)
        total += weights[tap];
    int last = shape.channels - 1;
    int64_t *alpha =
        naive_is_alpha(source, last) ? window_sums(source, last, false, weights, radius, context->arena) : NULL;
    for (int channel = 0; channel <= last; channel++) {
        bool weighted = alpha && channel < last;
        int64_t *plain = window_sums(source, channel, false, weights, radius, context->arena);
        int64_t *products = weighted ? window_sums(source, channel, true, weights, radius, context->arena) : NULL;
        for (int at = 0; at < shape.width * shape.height; at++)
            *naive_at(&result, at % shape.width, at / shape.width, channel) =
                weighted && alpha[at] > 0 ? naive_quotient(products[at], alpha[at])
                                          : naive_quotient(plain[at], total * total);
    }
    return result;
}

ip_image naive_gaussian_of(const ip_image *source, double sigma, const naive_context *context) {
    int size = (int)rint(6 * sigma + 1) | 1, radius = size / 2;
    int *weights = ip_arena_take(context->arena, (size_t)size * sizeof *weights);
    double total = 0, carried = 0;
    for (int tap = -radius; tap <= radius; tap++)
        total += exp(-tap * tap / (2 * sigma * sigma));
    weights[radius] = 256;
    for (int tap = radius; tap > 0; tap--) {
        carried += 256 * exp(-tap * tap / (2 * sigma * sigma)) / total;
        int weight = (int)rint(carried);
        carried -= weight;
        weights[radius - tap] = weights[radius + tap] = weight;
        weights[radius] -= 2 * weight;
    }
    return naive_smooth(source, weights, radius, context);
}

static int extremum_along(const ip_image *image, int x, int y, int channel, int radius, int sign, bool down) {
    int centre = down ? y : x, size = down ? image->shape.height : image->shape.width, least = 255;
    for (int at = ip_max(centre - radius, 0); at < size && at <= centre + radius; at++)
        least = ip_min(least, sign * *naive_at(image, down ? x : at, down ? at : y, channel));
    return sign * least;
}

ip_image naive_extremum(const ip_image *source, int sign, const naive_context *context) {
    int radius = context->use->values[0].integer;
    bool cross = strcmp(context->use->values[1].text, "cross") == 0;
    ip_shape shape = source->shape;
    ip_image across = naive_image(context, shape), result = naive_image(context, shape);
    for (int channel = 0; channel < shape.channels; channel++) {
        for (int y = 0; y < shape.height; y++)
            for (int x = 0; x < shape.width; x++)
                *naive_at(&across, x, y, channel) = (uint8_t)extremum_along(source, x, y, channel, radius, sign, false);
        for (int y = 0; y < shape.height; y++)
            for (int x = 0; x < shape.width; x++) {
                int down = extremum_along(cross ? source : &across, x, y, channel, radius, sign, true);
                *naive_at(&result, x, y, channel) =
                    (uint8_t)(sign * ip_min(sign * down, sign * *naive_at(&across, x, y, channel)));
            }
    }
    return result;
}

ip_image naive_sampled(const ip_image *source, naive_sampler *sample_at, const naive_context *context) {
    ip_image result = naive_image(context, source->shape);
    for (int y = 0; y < source->shape.height; y++)
        for (int x = 0; x < source->shape.width; x++)
            for (int channel = 0; channel < source->shape.channels; channel++)
                *naive_at(&result, x, y, channel) = (uint8_t)sample_at(source, x, y, channel, context->use->values);
    return result;
}
