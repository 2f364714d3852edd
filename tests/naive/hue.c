#include "support/naive_color.h"

#include <math.h>

// Which values are floats and which doubles decides the last bit, as in Pillow.
static void turn_pixel(uint8_t *rgb, int shift) {
    int brightest = 0, least = ip_min(rgb[0], ip_min(rgb[1], rgb[2]));
    for (int c = 1; c < 3; c++)
        brightest = rgb[c] > rgb[brightest] ? c : brightest;
    int value = rgb[brightest];
    if (value == least)
        return;
    float lacks[3];
    for (int c = 0; c < 3; c++)
        lacks[c] = (float)(value - rgb[c]) / (float)(value - least);
    float sectors = (float)(2.0 * brightest + lacks[(brightest + 2) % 3] - lacks[(brightest + 1) % 3]);
    int hue = (uint8_t)((int)((float)fmod(sectors / 6.0 + 1, 1) * 255.0) + shift);
    int saturation = 255 * (value - least) / value;
    for (int c = 0; c < 3; c++) {
        double distance = fabs(remainder(hue * 6 / 255.0 - 2 * c, 6));
        rgb[c] = naive_level(value * (1 - saturation / 255.0 * fmin(fmax(distance - 1, 0), 1)));
    }
}

ip_image naive_hue(const ip_image *source, const naive_context *context) {
    if (source->shape.channels < 3)
        return *source;
    ip_image result = naive_image(context, source->shape);
    for (int y = 0; y < source->shape.height; y++) {
        for (int x = 0; x < source->shape.width; x++) {
            for (int c = 0; c < source->shape.channels; c++)
                *naive_at(&result, x, y, c) = *naive_at(source, x, y, c);
            turn_pixel(naive_at(&result, x, y, 0), (int)(context->use->values[0].number * 255));
        }
    }
    return result;
}
