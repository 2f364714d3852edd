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

// Makes a row of `count` samples that run to `maximum` what an image of IP_U16 holds: plain colours, and alpha to
// 65535.
static inline void ip_settle_wide_alpha(uint16_t *row, size_t count, size_t channels, uint32_t maximum,
                                        bool is_premultiplied) {
    for (size_t at = 0; at < count; at += channels) {
        uint32_t alpha = (uint32_t)ip_min(row[at + channels - 1], (int)maximum);
        for (size_t c = 0; is_premultiplied && c < channels - 1; c++)
            row[at + c] =
                (uint16_t)(alpha ? ((uint32_t)ip_min(row[at + c], (int)alpha) * maximum + alpha / 2) / alpha : 0);
        row[at + channels - 1] = (uint16_t)((alpha * UINT16_MAX + maximum / 2) / maximum);
    }
}

// Divides a row of `count` samples of more than 8 bits by their alpha, and reduces them to bytes.
static inline void ip_unpremultiply_wide(const uint16_t *source, size_t count, size_t channels, uint32_t maximum,
                                         uint8_t *target) {
    for (size_t at = 0; at < count; at += channels) {
        uint16_t alpha = source[at + channels - 1];
        for (size_t c = 0; c < channels - 1; c++)
            target[at + c] = alpha ? ip_scale_to_byte((uint32_t)ip_min(source[at + c], alpha), alpha) : 0;
        target[at + channels - 1] = ip_scale_to_byte(alpha, maximum);
    }
}
