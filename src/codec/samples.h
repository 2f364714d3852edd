// Samples of more than 8 bits, as files hold them.
#pragma once

#include "codec/bytes.h"
#include "core/image.h"

// To or from big-endian: every machine that imgpipe runs on is little-endian. The two may be the same, and unaligned.
static inline void ip_swap_samples(const uint8_t *source, size_t bytes, uint8_t *target) {
#pragma omp simd
    for (size_t at = 0; at < bytes; at += 2) {
        uint16_t sample;
        memcpy(&sample, source + at, sizeof sample);
        sample = (uint16_t)(sample << 8 | sample >> 8);
        memcpy(target + at, &sample, sizeof sample);
    }
}

static inline void ip_swap_image(const ip_image *source, const ip_image *target) {
    for (int y = 0; y < source->shape.height; y++)
        ip_swap_samples(ip_row(source, y), (size_t)ip_row_bytes(source->shape), ip_row(target, y));
}
