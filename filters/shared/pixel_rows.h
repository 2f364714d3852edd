// The CPU's loop of a pixel map. Shuffles put each pixel in a word, and the compiler vectorises the function over
// those.
#pragma once

#include "shared/pixel_map.h"
#include "shared/simd/pixel_vector.h"

IP_SPECIALISED ip_pixel ip_pixel_of_word(uint32_t word) {
    return (ip_pixel){(int)(word & 255), (int)(word >> 8 & 255), (int)(word >> 16 & 255), (int)(word >> 24)};
}

IP_SPECIALISED uint32_t ip_word_of_pixel(ip_pixel pixel) {
    return (uint32_t)(pixel.red | pixel.green << 8 | pixel.blue << 16) | (uint32_t)pixel.alpha << 24;
}

IP_SPECIALISED void ip_map_rows_of(const ip_task *task, int first, int end, int channels, ip_pixel_function *function,
                                   const void *constants, int source_channels) {
    int target_channels = IP_MAPPED_CHANNELS(channels, source_channels);
    if (target_channels)
        ip_map_pixel_rows(task, first, end, source_channels, target_channels, function, constants);
}

// clang-format off
#define IP_DEFINE_PIXEL_ROWS(name)                                                                                     \
    IP_SPECIALISED __attribute__((flatten)) ip_vector name##_vector(ip_vector pixels, const void *constants) {         \
        uint32_t words[IP_VECTOR_WORDS];                                                                               \
        ip_store(words, pixels);                                                                                       \
        _Pragma("GCC unroll 1")                                                                                        \
        for (int i = 0; i < IP_VECTOR_WORDS; i++)                                                                      \
            words[i] = ip_word_of_pixel(                                                                               \
                ip_##name##_pixel(ip_pixel_of_word(words[i]), *(const ip_##name##_constants *)constants));             \
        return ip_load(words);                                                                                         \
    }                                                                                                                  \
    __attribute__((flatten)) void IP_VARIANT(ip_##name##_rows)(const ip_task *task, int first, int end) {              \
        const ip_##name##_constants constants = ip_##name##_constants_of(task);                                        \
        IP_WITH_CHANNELS(task->source.shape.channels, ip_map_rows_of, task, first, end, ip_##name##_channels,          \
                         name##_vector, &constants);                                                                   \
    }
// clang-format on
