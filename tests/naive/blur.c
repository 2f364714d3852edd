#include "support/naive_window.h"

ip_image naive_blur(const ip_image *source, const naive_context *context) {
    int radius = context->use->values[0].integer, side = 2 * radius + 1;
    int *weights = ip_arena_take(context->arena, (size_t)side * sizeof *weights);
    for (int tap = 0; tap < side; tap++)
        weights[tap] = 1;
    return naive_smooth(source, weights, radius, context);
}
