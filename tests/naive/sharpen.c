#include "support/naive_window.h"

#include <math.h>

ip_image naive_sharpen(const ip_image *source, const naive_context *context) {
    int64_t amount = (int64_t)floor(context->use->values[0].number * 256 + 0.5);
    ip_image result = naive_gaussian_of(source, context->use->values[1].number, context);
    for (int y = 0; y < source->shape.height; y++)
        for (int x = 0; x < source->shape.width; x++)
            for (int channel = 0; channel < source->shape.channels; channel++) {
                int64_t value = *naive_at(source, x, y, channel);
                uint8_t *sample = naive_at(&result, x, y, channel);
                int64_t detail = naive_is_alpha(source, channel) ? 0 : value - *sample;
                *sample = naive_quotient(256 * value + amount * detail, 256);
            }
    return result;
}
