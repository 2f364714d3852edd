#include "support/naive.h"

ip_image naive_saturation(const ip_image *source, const naive_context *context) {
    ip_image grays = naive_for("gray")(source, context), result = naive_image(context, source->shape);
    for (int y = 0; y < source->shape.height; y++) {
        for (int x = 0; x < source->shape.width; x++) {
            for (int c = 0; c < source->shape.channels; c++) {
                int level = *naive_at(source, x, y, c), gray = *naive_at(&grays, x, y, 0);
                float mixed = (float)gray + (float)context->use->values[0].number * (float)(level - gray);
                bool is_alpha = c == ip_color_channels(source->shape.channels);
                *naive_at(&result, x, y, c) = (uint8_t)(is_alpha      ? level
                                                        : mixed < 0   ? 0
                                                        : mixed > 255 ? 255
                                                                      : (int)mixed);
            }
        }
    }
    return result;
}
