#pragma once

#include "codec/bytes.h"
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

// The same for a row of `count` samples of more than 8 bits, which it also reduces to bytes.
static inline void ip_unpremultiply_wide(const uint16_t *source, size_t count, size_t channels, uint32_t maximum,
                                         uint8_t *target) {
    for (size_t at = 0; at < count; at += channels) {
        uint16_t alpha = source[at + channels - 1];
        for (size_t c = 0; c < channels - 1; c++)
            target[at + c] = alpha ? ip_scale_to_byte((uint32_t)ip_min(source[at + c], alpha), alpha) : 0;
        target[at + channels - 1] = ip_scale_to_byte(alpha, maximum);
    }
}
