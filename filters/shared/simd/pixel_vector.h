// Colour maps on the CPU. Whatever the image's channels, a vector holds a pixel in each word, as red, green, blue and
// alpha from the lowest byte up.
#pragma once

#include "pipeline/operation.h"
#include "shared/simd/vector.h"

// Word i of the result is word `places[i]` of `words`.
IP_SPECIALISED ip_vector ip_move_words(ip_vector words, ip_vector places) {
#if IP_VECTOR_BYTES == 64
    return IP_INTRINSIC(permutexvar_epi32, places, words);
#elif IP_VECTOR_BYTES == 32
    return IP_INTRINSIC(permutevar8x32_epi32, words, places);
#else
    (void)places; // one lane's pixels are in place already
    return words;
#endif
}

// What converts between pixels in memory and pixels in words.
typedef struct ip_pixel_format {
    ip_vector places, picks;
} ip_pixel_format;

IP_SPECIALISED ip_pixel_format ip_format_for_loading(int channels) {
    ip_vector places = {0};
    ip_byte_vector picks = {0};
#pragma GCC unroll 64
    for (int i = 0; i < IP_VECTOR_BYTES; i++) {
        int channel = i % 4 == 3 ? channels - 1 : i % 4 % ip_color_channels(channels);
        picks[i] = (uint8_t)(i % IP_LANE_BYTES / 4 * channels + channel);
        places[i / 4] = i / IP_LANE_BYTES * channels + i / 4 % 4;
    }
    return (ip_pixel_format){places, (ip_vector)picks};
}

IP_SPECIALISED ip_pixel_format ip_format_for_storing(int channels) {
    ip_vector places = {0};
    ip_byte_vector picks = {0};
#pragma GCC unroll 64
    for (int i = 0; i < IP_VECTOR_BYTES; i++) {
        int byte = i % IP_LANE_BYTES;
        picks[i] = (uint8_t)(byte / channels % 4 * 4 + byte % channels * (channels == 2 ? 3 : 1));
        places[i / 4] = i / 4 / channels * 4 + i / 4 % channels;
    }
    return (ip_pixel_format){places, (ip_vector)picks};
}

// Gray becomes three equal colours, and a pixel without alpha is opaque.
IP_SPECIALISED ip_vector ip_load_pixels(const uint8_t *memory, int channels) {
    if (channels == 4)
        return ip_load(memory);
    ip_pixel_format format = ip_format_for_loading(channels);
    ip_vector pixels = ip_pick_bytes(ip_move_words(ip_load(memory), format.places), format.picks);
    return pixels | (ip_has_alpha(channels) ? 0 : ~0xFFFFFF);
}

// Gray is taken from red. Of the `room` pixels at `memory`, those after the vector's own may be overwritten.
IP_SPECIALISED void ip_store_pixels(uint8_t *memory, ip_vector pixels, int channels, int room) {
    if (channels < 4) {
        ip_pixel_format format = ip_format_for_storing(channels);
        pixels = ip_move_words(ip_pick_bytes(pixels, format.picks), format.places);
    }
    if (channels < 3 && room >= IP_VECTOR_WORDS)
        memcpy(memory, &pixels, (size_t)channels * IP_VECTOR_WORDS);
    else
        ip_store_within(memory, pixels, room * channels);
}

// Each pixel's alpha in both halves of its word.
IP_SPECIALISED ip_half_vector ip_alpha_pairs(ip_vector pixels) {
    ip_unsigned_vector alpha = (ip_unsigned_vector)pixels >> 24;
    return (ip_half_vector)(alpha | alpha << 16);
}

// (top * share + bottom * (255 - share)) / 255 for every byte, rounded.
IP_SPECIALISED ip_vector ip_mix_pixels(ip_vector top, ip_vector bottom, ip_half_vector share) {
    ip_half_vector upper = (ip_half_vector)top, lower = (ip_half_vector)bottom, rest = share ^ 255;
    ip_half_vector even = (upper & 255) * share + (lower & 255) * rest + 128;
    ip_half_vector odd = (upper >> 8) * share + (lower >> 8) * rest + 128;
    return (ip_vector)((even + (even >> 8)) >> 8 | ((odd + (odd >> 8)) & 0xFF00));
}

typedef ip_vector ip_pixel_function(ip_vector pixels, const void *settings);

IP_SPECIALISED void ip_map_pixel_rows(const ip_task *task, int first, int end, int source_channels, int target_channels,
                                      ip_pixel_function *function, const void *settings) {
    int width = task->target.shape.width;
    for (int y = first; y < end; y++) {
        const uint8_t *source = ip_row(&task->source, y);
        uint8_t *target = ip_row(&task->target, y);
        for (int x = 0; x < width; x += IP_VECTOR_WORDS) {
            ip_prefetch_ahead(source + x * source_channels);
            ip_prefetch_ahead(target + x * target_channels);
            ip_vector pixels = ip_load_pixels(source + x * source_channels, source_channels);
            ip_store_pixels(target + x * target_channels, function(pixels, settings), target_channels, width - x);
        }
    }
}
