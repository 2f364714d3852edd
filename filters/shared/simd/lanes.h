// The widest vectors of the instruction set that a file is compiled for, as bytes or as 16-bit words. C's operators
// work on them; this adds what has no operator.
#pragma once

#include "core/portable.h"

#include <string.h>

#if defined(__AVX512BW__)
#define IP_BYTE_LANES 64
#define IP_X86(name) _mm512_##name
#define IP_X86_VECTOR __m512i
#elif defined(__AVX2__)
#define IP_BYTE_LANES 32
#define IP_X86(name) _mm256_##name
#define IP_X86_VECTOR __m256i
#elif defined(__SSE2__)
#define IP_BYTE_LANES 16
#define IP_X86(name) _mm_##name
#define IP_X86_VECTOR __m128i
#else
#define IP_BYTE_LANES 16
#endif

#ifdef IP_X86
#include <immintrin.h>
#endif

enum { IP_WORD_LANES = IP_BYTE_LANES / 2 };

typedef uint8_t ip_byte_lanes __attribute__((vector_size(IP_BYTE_LANES)));
typedef uint16_t ip_word_lanes __attribute__((vector_size(IP_BYTE_LANES)));
typedef int16_t ip_signed_lanes __attribute__((vector_size(IP_BYTE_LANES)));
typedef int32_t ip_sum_lanes __attribute__((vector_size(IP_BYTE_LANES)));
typedef uint8_t ip_narrow_lanes __attribute__((vector_size(IP_WORD_LANES)));

IP_SPECIALISED ip_byte_lanes ip_load_bytes(const uint8_t *from) {
    ip_byte_lanes lanes;
    memcpy(&lanes, from, sizeof lanes);
    return lanes;
}

IP_SPECIALISED ip_word_lanes ip_load_words(const uint16_t *from) {
    return (ip_word_lanes)ip_load_bytes((const uint8_t *)from);
}

IP_SPECIALISED void ip_store_words(uint16_t *to, ip_word_lanes lanes) {
    memcpy(to, &lanes, sizeof lanes);
}

// Stores whole pieces of 16 bytes, as a row's padding allows, until `wanted` bytes or the vector are done.
IP_SPECIALISED void ip_store_bytes(uint8_t *to, ip_byte_lanes lanes, int wanted) {
    if (wanted > IP_BYTE_LANES - 16) {
        memcpy(to, &lanes, sizeof lanes);
        return;
    }
    ip_byte_lanes last = lanes;
    for (int at = 0; at < wanted; at += 16)
        memcpy(to + at, (const uint8_t *)&last + at, 16);
}

IP_SPECIALISED ip_word_lanes ip_load_widened(const uint8_t *from) {
#if defined(__AVX512BW__)
    return (ip_word_lanes)_mm512_cvtepu8_epi16(_mm256_loadu_si256((const __m256i *)from));
#elif defined(__AVX2__)
    return (ip_word_lanes)_mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)from));
#elif defined(__SSE2__)
    return (ip_word_lanes)_mm_unpacklo_epi8(_mm_loadl_epi64((const __m128i *)from), _mm_setzero_si128());
#else
    ip_narrow_lanes bytes;
    memcpy(&bytes, from, sizeof bytes);
    return __builtin_convertvector(bytes, ip_word_lanes);
#endif
}

// Stores words below 256 as bytes, in the way of ip_store_bytes.
IP_SPECIALISED void ip_store_narrowed(uint8_t *to, ip_word_lanes lanes, int wanted) {
    ip_narrow_lanes bytes = __builtin_convertvector(lanes, ip_narrow_lanes);
    if (IP_WORD_LANES <= 16 || wanted > 16)
        memcpy(to, &bytes, sizeof bytes);
    else
        memcpy(to, &bytes, ip_min_size(sizeof bytes, 16));
}

// Defines a function of two vectors by an x86 instruction, or elsewhere by an expression of a[i] and b[i].
#ifdef IP_X86
#define IP_LANEWISE(type, name, instruction, expression)                                                               \
    IP_SPECIALISED type name(type a, type b) {                                                                         \
        return (type)IP_X86(instruction)((IP_X86_VECTOR)a, (IP_X86_VECTOR)b);                                          \
    }
#else
#define IP_LANEWISE(type, name, instruction, expression)                                                               \
    IP_SPECIALISED type name(type a, type b) {                                                                         \
        for (size_t i = 0; i < sizeof a / sizeof a[0]; i++)                                                            \
            a[i] = (expression);                                                                                       \
        return a;                                                                                                      \
    }
#endif

IP_LANEWISE(ip_byte_lanes, ip_min_bytes, min_epu8, a[i] < b[i] ? a[i] : b[i])
IP_LANEWISE(ip_byte_lanes, ip_max_bytes, max_epu8, a[i] > b[i] ? a[i] : b[i])
IP_LANEWISE(ip_signed_lanes, ip_min_signed, min_epi16, a[i] < b[i] ? a[i] : b[i])
IP_LANEWISE(ip_signed_lanes, ip_max_signed, max_epi16, a[i] > b[i] ? a[i] : b[i])
IP_LANEWISE(ip_word_lanes, ip_multiply_high, mulhi_epu16, (uint16_t)(((uint32_t)a[i] * b[i]) >> 16))

// Multiplies the words, and adds each even product to the odd one after it.
IP_SPECIALISED ip_sum_lanes ip_multiply_add(ip_signed_lanes a, ip_signed_lanes b) {
#ifdef IP_X86
    return (ip_sum_lanes)IP_X86(madd_epi16)((IP_X86_VECTOR)a, (IP_X86_VECTOR)b);
#else
    ip_sum_lanes sums;
    for (int i = 0; i < IP_WORD_LANES; i += 2)
        sums[i / 2] = a[i] * b[i] + a[i + 1] * b[i + 1];
    return sums;
#endif
}

// Each sample times its pixel's alpha, for a vector that starts at a pixel.
IP_SPECIALISED ip_word_lanes ip_times_alpha(ip_word_lanes samples, int channels) {
#ifdef IP_X86
    IP_X86_VECTOR lanes = (IP_X86_VECTOR)samples;
    lanes = channels == 2 ? IP_X86(shufflehi_epi16)(IP_X86(shufflelo_epi16)(lanes, 0xF5), 0xF5)
                          : IP_X86(shufflehi_epi16)(IP_X86(shufflelo_epi16)(lanes, 0xFF), 0xFF);
    return samples * (ip_word_lanes)lanes;
#else
    for (int i = 0; i < IP_WORD_LANES; i++)
        samples[i] *= samples[i | (channels - 1)];
    return samples;
#endif
}

IP_SPECIALISED ip_word_lanes ip_same_words(int value) {
    return (ip_word_lanes){0} + (uint16_t)value;
}

// All ones in the lanes that hold alpha, for a vector that starts at a pixel.
IP_SPECIALISED ip_word_lanes ip_alpha_lanes(int channels) {
    ip_word_lanes mask = {0};
    for (int lane = channels - 1; channels % 2 == 0 && lane < IP_WORD_LANES; lane += channels)
        mask[lane] = UINT16_MAX;
    return mask;
}

IP_SPECIALISED ip_word_lanes ip_clip_to_byte(ip_signed_lanes lanes) {
    return (ip_word_lanes)ip_min_signed(ip_max_signed(lanes, (ip_signed_lanes){0}),
                                        (ip_signed_lanes)ip_same_words(255));
}
