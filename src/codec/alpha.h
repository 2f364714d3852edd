#pragma once

#include "core/image.h"

// For files that store their colours multiplied by alpha. It rounds down, as Pillow does.
static inline void ip_unpremultiply(const ip_image *image) {
    int channels = image->shape.channels;
    for (int y = 0; y < image->shape.height; y++) {
        uint8_t *pixel = ip_row(image, y);
        for (int x = 0; x < image->shape.width; x++, pixel += channels) {
            int alpha = pixel[channels - 1];
            for (int c = 0; c < channels - 1; c++)
                pixel[c] = (uint8_t)(alpha ? ip_min(pixel[c] * UINT8_MAX / alpha, UINT8_MAX) : 0);
        }
    }
}
