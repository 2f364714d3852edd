#include "support/naive_color.h"

#include <math.h>

uint8_t naive_level(double value) {
    return (uint8_t)fmin(fmax(floor(value + 0.5), 0), 255);
}

int naive_rgba(const ip_image *image, int x, int y, int channel) {
    int channels = image->shape.channels;
    if (channel == 3)
        return channels % 2 ? 255 : *naive_at(image, x, y, channels - 1);
    return *naive_at(image, x, y, channels < 3 ? 0 : channel);
}

ip_image naive_with_channels(const ip_image *source, int channels, const naive_context *context) {
    ip_shape shape = source->shape;
    shape.channels = channels;
    ip_image result = naive_image(context, shape);
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x++)
            for (int c = 0; c < channels; c++)
                *naive_at(&result, x, y, c) = (uint8_t)naive_rgba(source, x, y, channels == 2 ? 3 * c : c);
    return result;
}

ip_image naive_flattened(const ip_image *source, ip_color background, int channels, const naive_context *context) {
    int below[] = {background.red, background.green, background.blue};
    ip_image result = naive_with_channels(source, channels, context);
    for (int y = 0; y < source->shape.height; y++) {
        for (int x = 0; x < source->shape.width; x++) {
            int alpha = naive_rgba(source, x, y, 3);
            for (int c = 0; c < channels && c < 3; c++)
                *naive_at(&result, x, y, c) =
                    naive_level((naive_rgba(source, x, y, c) * alpha + below[c] * (255 - alpha)) / 255.0);
        }
    }
    return result;
}

ip_image naive_tone(const ip_image *source, const naive_context *context, naive_curve *curve) {
    ip_shape shape = source->shape;
    ip_image result = naive_with_channels(source, shape.channels, context);
    for (int c = 0; c < (shape.channels < 3 ? 1 : 3); c++) {
        double counts[256] = {0}, levels[256];
        for (int i = 0; i < shape.width * shape.height; i++)
            counts[*naive_at(source, i % shape.width, i / shape.width, c)]++;
        curve(counts, context->use->values, levels);
        for (int y = 0; y < shape.height; y++)
            for (int x = 0; x < shape.width; x++)
                *naive_at(&result, x, y, c) = naive_level(levels[*naive_at(source, x, y, c)]);
    }
    return result;
}
