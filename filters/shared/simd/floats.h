// weighted_16.h on vectors. Only for files that are compiled once for each instruction set.
#pragma once

#include "shared/simd/vector.h"
#include "shared/stencil/weighted_16.h"

typedef float ip_floats __attribute__((vector_size(IP_VECTOR_BYTES), may_alias));

// Loops take so many vectors at a time, which stays within the slack after a row.
enum {
    IP_FLOAT_VECTORS =
        IP_READ_SLACK / sizeof(uint16_t) / IP_VECTOR_WORDS > 4 ? 4 : IP_READ_SLACK / sizeof(uint16_t) / IP_VECTOR_WORDS,
    IP_FLOAT_STEP = IP_FLOAT_VECTORS * IP_VECTOR_WORDS
};

IP_SPECIALISED ip_floats ip_load_floats(const float *memory) {
    return (ip_floats)ip_load(memory);
}

IP_SPECIALISED ip_floats ip_floats_of(ip_vector words) {
    return __builtin_convertvector(words, ip_floats);
}

IP_SPECIALISED ip_vector ip_load_levels(const uint16_t *samples) {
#if IP_VECTOR_BYTES == 64
    return (ip_vector)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)samples));
#elif IP_VECTOR_BYTES == 32
    return (ip_vector)_mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)samples));
#else
    ip_vector half = {0};
    memcpy(&half, samples, sizeof half / 2);
    return ip_zip(half, ip_splat(0), 2, false);
#endif
}

// `samples` start a pixel. Without alpha, any `channels` that have none will do.
IP_SPECIALISED ip_floats ip_load_weighed(const uint16_t *samples, int channels) {
    ip_vector levels = ip_load_levels(samples);
    if (!ip_has_alpha(channels))
        return ip_floats_of(levels);
    ip_vector odd = ip_zip(ip_splat(0), ip_splat(-1), 4, false);
    ip_vector is_alpha = channels == 2 ? odd : ip_zip(ip_splat(0), odd, 8, false);
    ip_vector alphas = ip_zip(ip_zip(levels, levels, 4, channels == 4), ip_zip(levels, levels, 4, true), 8, true);
    return (ip_floats_of(alphas) + IP_HIDDEN_ALPHA) * ip_floats_of(ip_select(is_alpha, ip_splat(1), levels));
}

IP_SPECIALISED void ip_store_weighted_pixels(uint16_t *restrict row, const float *restrict sums, int count,
                                             int channels) {
    for (int at = 0; at < count; at += channels)
        ip_store_weighted(row + at, sums + at, channels);
}

// Calls an IP_SPECIALISED function with a constant last argument: the channels with alpha, or 1 for any others.
#define IP_WITH_ALPHA_CHANNELS(channels, function, ...)                                                                \
    ((channels) == 2 ? function(__VA_ARGS__, 2) : (channels) == 4 ? function(__VA_ARGS__, 4) : function(__VA_ARGS__, 1))

static inline void ip_store_weighted_row(uint16_t *row, const float *sums, ip_shape shape) {
    IP_WITH_ALPHA_CHANNELS(shape.channels, ip_store_weighted_pixels, row, sums, shape.width * shape.channels);
}
