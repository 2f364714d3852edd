// AVX2 and AVX-512 behind one set of names. A vector is a row of 16-byte lanes, and most operations stay within a lane.
#pragma once

#include "core/portable.h"

#include <immintrin.h>

#ifdef __AVX512BW__
typedef __m512i vector;
#define V(operation) _mm512_##operation
#define V_WHOLE(operation) _mm512_##operation##_si512
#else
typedef __m256i vector;
#define V(operation) _mm256_##operation
#define V_WHOLE(operation) _mm256_##operation##_si256
#endif

enum { LANE_BYTES = 16, VECTOR_BYTES = sizeof(vector), LANES = VECTOR_BYTES / LANE_BYTES };

static inline vector load(const void *source) {
    return V_WHOLE(loadu)(source);
}

static inline void store(void *target, vector value) {
    V_WHOLE(storeu)(target, value);
}

static inline void store_lanes(uint8_t *target, size_t step, vector lanes) {
#ifdef __AVX512BW__
    _mm_storeu_si128((void *)target, _mm512_castsi512_si128(lanes));
    _mm_storeu_si128((void *)(target + step), _mm512_extracti32x4_epi32(lanes, 1));
    _mm_storeu_si128((void *)(target + 2 * step), _mm512_extracti32x4_epi32(lanes, 2));
    _mm_storeu_si128((void *)(target + 3 * step), _mm512_extracti32x4_epi32(lanes, 3));
#else
    _mm256_storeu2_m128i((void *)(target + step), (void *)target, lanes);
#endif
}

// Half a vector of bytes, as 16-bit words.
static inline vector load_widened(const uint8_t *source) {
#ifdef __AVX512BW__
    return _mm512_cvtepu8_epi16(_mm256_loadu_si256((const void *)source));
#else
    return _mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)source));
#endif
}

static inline vector in_every_lane(const void *source) {
#ifdef __AVX512BW__
    return _mm512_broadcast_i32x4(_mm_loadu_si128(source));
#else
    return _mm256_broadcastsi128_si256(_mm_loadu_si128(source));
#endif
}

static inline vector words(int value) {
    return V(set1_epi16)((short)value);
}

static inline vector even_bytes(vector bytes) {
    return V_WHOLE(and)(bytes, words(255));
}

static inline vector odd_bytes(vector bytes) {
    return V(srli_epi16)(bytes, 8);
}

// Each pair of words becomes a 32-bit sum of products.
static inline vector weigh(vector pairs, int first, int second) {
    return V(madd_epi16)(pairs, V(set1_epi32)((int)((uint32_t)second << 16 | ((uint32_t)first & 0xffff))));
}

// Of four rows of four 32-bit items, in each lane.
static inline void transpose_items(vector *rows) {
    vector upper_left = V(unpacklo_epi32)(rows[0], rows[1]), upper_right = V(unpackhi_epi32)(rows[0], rows[1]);
    vector lower_left = V(unpacklo_epi32)(rows[2], rows[3]), lower_right = V(unpackhi_epi32)(rows[2], rows[3]);
    rows[0] = V(unpacklo_epi64)(upper_left, lower_left);
    rows[1] = V(unpackhi_epi64)(upper_left, lower_left);
    rows[2] = V(unpacklo_epi64)(upper_right, lower_right);
    rows[3] = V(unpackhi_epi64)(upper_right, lower_right);
}
