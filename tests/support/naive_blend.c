#include "support/naive_blend.h"

#include "support/naive_color.h"

#include <math.h>

ip_image naive_blend(const ip_image *source, const naive_context *context, naive_base *base, const void *user) {
    ip_image result = naive_image(context, source->shape);
    float factor = (float)context->use->values[0].number;
    for (int y = 0; y < source->shape.height; y++) {
        for (int x = 0; x < source->shape.width; x++) {
            for (int c = 0; c < source->shape.channels; c++) {
                int level = *naive_at(source, x, y, c);
                int from = c < ip_color_channels(source->shape.channels) ? base(source, x, y, c, user) : level;
                *naive_at(&result, x, y, c) = naive_level(floorf((float)from + factor * (float)(level - from)));
            }
        }
    }
    return result;
}
