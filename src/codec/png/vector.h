// Bytes in the widest vector of the instruction set being compiled. The compiler's vector types make it portable, and
// intrinsics stand in where they have no operator.
#pragma once

#include "core/portable.h"

#include <string.h>

// A file may define this first.
#ifndef WIDEST_VECTOR
#define WIDEST_VECTOR 64
#endif

#if defined(__AVX512BW__) && WIDEST_VECTOR >= 64
#include <immintrin.h>
#define VECTOR_BYTES 64
#define INTRINSIC(name) _mm512_##name
typedef __m512i native_vector;
#elif defined(__AVX2__)
#include <immintrin.h>
#define VECTOR_BYTES 32
#define INTRINSIC(name) _mm256_##name
typedef __m256i native_vector;
#elif defined(__SSE2__)
#include <emmintrin.h>
#define VECTOR_BYTES 16
#define INTRINSIC(name) _mm_##name
typedef __m128i native_vector;
#else
#define VECTOR_BYTES 16
#endif

typedef uint8_t byte_vector __attribute__((vector_size(VECTOR_BYTES)));

static inline byte_vector load_bytes(const void *source) {
    byte_vector bytes;
    memcpy(&bytes, source, sizeof bytes);
    return bytes;
}

static inline void store_bytes(void *target, byte_vector bytes) {
    memcpy(target, &bytes, sizeof bytes);
}

// a <= b ? then : otherwise
static inline byte_vector where_at_most(byte_vector a, byte_vector b, byte_vector then, byte_vector otherwise) {
#if VECTOR_BYTES == 64
    __mmask64 at_most = _mm512_cmple_epu8_mask((__m512i)a, (__m512i)b);
    return (byte_vector)_mm512_mask_blend_epi8(at_most, (__m512i)otherwise, (__m512i)then);
#else
    return otherwise ^ ((byte_vector)(a <= b) & (then ^ otherwise));
#endif
}

#ifdef INTRINSIC
#define BYTEWISE(name, a, b, portable) (byte_vector) INTRINSIC(name)((native_vector)(a), (native_vector)(b))
#else
#define BYTEWISE(name, a, b, portable) (portable)
#endif

static inline byte_vector lesser(byte_vector a, byte_vector b) {
    return BYTEWISE(min_epu8, a, b, where_at_most(a, b, a, b));
}

static inline byte_vector greater(byte_vector a, byte_vector b) {
    return BYTEWISE(max_epu8, a, b, where_at_most(a, b, b, a));
}

// a - b, or 0 where that is negative.
static inline byte_vector excess(byte_vector a, byte_vector b) {
    return BYTEWISE(subs_epu8, a, b, greater(a, b) - b);
}

static inline byte_vector mean_rounded_down(byte_vector a, byte_vector b) {
    return BYTEWISE(avg_epu8, a, b, (a | b) - ((a ^ b) >> 1)) - ((a ^ b) & 1);
}

// ip_png_paeth without leaving eight bits: the corner loses to one neighbour when it is at least twice as far from
// that one as from the other.
static inline byte_vector paeth(byte_vector left, byte_vector above, byte_vector corner) {
    byte_vector low = lesser(left, above), high = greater(left, above);
    byte_vector up = excess(high, corner), down = excess(corner, low);
    return where_at_most(down, excess(up, down), high, where_at_most(up, excess(down, up), low, corner));
}

// Bit i says that the bytes i are equal.
static inline uint64_t equal_bytes(byte_vector a, byte_vector b) {
#if VECTOR_BYTES == 64
    return _mm512_cmpeq_epi8_mask((__m512i)a, (__m512i)b);
#elif defined(INTRINSIC)
    return (uint32_t)INTRINSIC(movemask_epi8)((native_vector)(a == b));
#else
    uint64_t equal = 0;
    for (int i = 0; i < VECTOR_BYTES; i++)
        equal |= (uint64_t)(a[i] == b[i]) << i;
    return equal;
#endif
}

// Bit i says that byte i equals the one before. It reads one byte more than a vector.
static inline uint64_t equal_neighbours(const uint8_t *bytes) {
    return equal_bytes(load_bytes(bytes), load_bytes(bytes + 1)) << 1;
}
