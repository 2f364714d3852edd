// The few integer instructions that compilers do not find by themselves, at the width of the instruction set being
// compiled. A vector is one, two or four lanes of 16 bytes, and nothing here moves data from one lane to another.
#pragma once

#include "core/portable.h"

#include <string.h>

#if defined(__AVX512BW__)
#define IP_VECTOR_BYTES 64
#define IP_INTRINSIC(name, a, b) (ip_vector) _mm512_##name((__m512i)(a), (__m512i)(b))
#include <immintrin.h>
#elif defined(__AVX2__)
#define IP_VECTOR_BYTES 32
#define IP_INTRINSIC(name, a, b) (ip_vector) _mm256_##name((__m256i)(a), (__m256i)(b))
#include <immintrin.h>
#elif defined(__SSE2__)
#define IP_VECTOR_BYTES 16
#define IP_INTRINSIC(name, a, b) (ip_vector) _mm_##name((__m128i)(a), (__m128i)(b))
#include <emmintrin.h>
#elif defined(__aarch64__)
#define IP_VECTOR_BYTES 16
#define IP_NEON(name, type, a, b) (ip_vector) name((type)(a), (type)(b))
#include <arm_neon.h>
#else
#define IP_VECTOR_BYTES 16
#endif

enum { IP_LANE_BYTES = 16, IP_LANES = IP_VECTOR_BYTES / IP_LANE_BYTES, IP_VECTOR_WORDS = IP_VECTOR_BYTES / 4 };

typedef int32_t ip_vector __attribute__((vector_size(IP_VECTOR_BYTES), may_alias));
typedef uint32_t ip_unsigned_vector __attribute__((vector_size(IP_VECTOR_BYTES), may_alias));
typedef uint16_t ip_half_vector __attribute__((vector_size(IP_VECTOR_BYTES), may_alias));
typedef uint8_t ip_byte_vector __attribute__((vector_size(IP_VECTOR_BYTES), may_alias));

IP_SPECIALISED ip_vector ip_load(const void *memory) {
    ip_vector vector;
    memcpy(&vector, memory, sizeof vector);
    return vector;
}

IP_SPECIALISED void ip_store(void *memory, ip_vector vector) {
    memcpy(memory, &vector, sizeof vector);
}

// Stores no more than `room` bytes.
IP_SPECIALISED void ip_store_within(void *memory, ip_vector vector, int room) {
    if (__builtin_expect(room >= IP_VECTOR_BYTES, true)) {
        ip_store(memory, vector);
    } else {
#if IP_VECTOR_BYTES == 64
        _mm512_mask_storeu_epi8(memory, ~(~0ULL << room), (__m512i)vector);
#else
        ip_vector copy = vector; // taking this one's address leaves `vector` in its register
        memcpy(memory, &copy, (size_t)room);
#endif
    }
}

enum { IP_CACHE_LINE = 64 };

// Into the second-level cache. The place need not exist.
IP_SPECIALISED void ip_prefetch(const void *memory, size_t offset) {
    __builtin_prefetch((const void *)((uintptr_t)memory + offset), 0, 2); // NOLINT(performance-no-int-to-ptr)
}

// For a loop that streams through an image. The processor's own prefetching stops at the end of each page.
IP_SPECIALISED void ip_prefetch_ahead(const void *memory) {
    __builtin_prefetch((const void *)((uintptr_t)memory + 2048)); // NOLINT(performance-no-int-to-ptr)
}

IP_SPECIALISED ip_vector ip_splat(int32_t word) {
    return (ip_vector){0} + word;
}

// Lane i comes from `starts[i] + offset`.
IP_SPECIALISED ip_vector ip_load_lanes(const uint8_t *const *starts, size_t offset) {
#if IP_VECTOR_BYTES == 16
    return ip_load(starts[0] + offset);
#elif IP_VECTOR_BYTES == 32
    return (ip_vector)_mm256_loadu2_m128i((const void *)(starts[1] + offset), (const void *)(starts[0] + offset));
#else
    __m512i lanes = _mm512_castsi128_si512(_mm_loadu_si128((const void *)(starts[0] + offset)));
    lanes = _mm512_inserti32x4(lanes, _mm_loadu_si128((const void *)(starts[1] + offset)), 1);
    lanes = _mm512_inserti32x4(lanes, _mm_loadu_si128((const void *)(starts[2] + offset)), 2);
    return (ip_vector)_mm512_inserti32x4(lanes, _mm_loadu_si128((const void *)(starts[3] + offset)), 3);
#endif
}

IP_SPECIALISED void ip_store_lanes(uint8_t *const *starts, size_t offset, ip_vector vector) {
#if IP_VECTOR_BYTES == 16
    ip_store(starts[0] + offset, vector);
#elif IP_VECTOR_BYTES == 32
    _mm256_storeu2_m128i((void *)(starts[1] + offset), (void *)(starts[0] + offset), (__m256i)vector);
#else
    _mm_storeu_si128((void *)(starts[0] + offset), _mm512_castsi512_si128((__m512i)vector));
    _mm_storeu_si128((void *)(starts[1] + offset), _mm512_extracti32x4_epi32((__m512i)vector, 1));
    _mm_storeu_si128((void *)(starts[2] + offset), _mm512_extracti32x4_epi32((__m512i)vector, 2));
    _mm_storeu_si128((void *)(starts[3] + offset), _mm512_extracti32x4_epi32((__m512i)vector, 3));
#endif
}

// The same 16 bytes in every lane.
IP_SPECIALISED ip_vector ip_repeat_lane(const uint8_t *bytes) {
    return ip_load_lanes((const uint8_t *const[]){bytes, bytes, bytes, bytes}, 0);
}

enum { IP_PICK_ZERO = 0x80 };

// Each byte of `picks` names a byte of the same lane of `bytes`, or is IP_PICK_ZERO.
IP_SPECIALISED ip_vector ip_pick_bytes(ip_vector bytes, ip_vector picks) {
#if IP_VECTOR_BYTES > 16
    return IP_INTRINSIC(shuffle_epi8, bytes, picks);
#elif defined(IP_NEON)
    return IP_NEON(vqtbl1q_u8, uint8x16_t, bytes, picks);
#else
    ip_byte_vector from = (ip_byte_vector)bytes, index = (ip_byte_vector)picks, picked;
    uint8_t each[IP_LANE_BYTES]; // gcc 14 takes a vector that is filled byte by byte for uninitialised
    for (int i = 0; i < IP_LANE_BYTES; i++)
        each[i] = from[index[i] & 15];
    memcpy(&picked, each, sizeof picked);
    return (ip_vector)(picked & (ip_byte_vector)(index < IP_PICK_ZERO));
#endif
}

// Each word holds two signed 16-bit numbers; the result is the sum of the two products.
IP_SPECIALISED ip_vector ip_dot_pairs(ip_vector a, ip_vector b) {
#ifdef IP_INTRINSIC
    return IP_INTRINSIC(madd_epi16, a, b);
#elif defined(IP_NEON)
    return (ip_vector)vpaddq_s32(vmull_s16(vget_low_s16((int16x8_t)a), vget_low_s16((int16x8_t)b)),
                                 vmull_high_s16((int16x8_t)a, (int16x8_t)b));
#else
    ip_vector low_a = (ip_vector)((ip_unsigned_vector)a << 16), low_b = (ip_vector)((ip_unsigned_vector)b << 16);
    return (low_a >> 16) * (low_b >> 16) + (a >> 16) * (b >> 16);
#endif
}

IP_SPECIALISED ip_vector ip_larger_bytes(ip_vector a, ip_vector b) {
#ifdef IP_INTRINSIC
    return IP_INTRINSIC(max_epu8, a, b);
#else
    return a ^ ((a ^ b) & (ip_vector)((ip_byte_vector)b > (ip_byte_vector)a));
#endif
}

IP_SPECIALISED bool ip_any_bit(ip_vector bits) {
    int32_t any = 0;
    for (int i = 0; i < IP_VECTOR_WORDS; i++)
        any |= bits[i];
    return any != 0;
}

// The bits of `set` where `mask` is 1, and those of `clear` elsewhere.
IP_SPECIALISED ip_vector ip_select(ip_vector mask, ip_vector set, ip_vector clear) {
    return (set & mask) | (clear & ~mask);
}

// Interleaves the pieces of `size` bytes (1, 2, 4 or 8) from the lower or the upper half of each lane.
IP_SPECIALISED ip_vector ip_zip(ip_vector a, ip_vector b, int size, bool upper) {
#ifdef IP_INTRINSIC
    if (size == 1)
        return upper ? IP_INTRINSIC(unpackhi_epi8, a, b) : IP_INTRINSIC(unpacklo_epi8, a, b);
    if (size == 2)
        return upper ? IP_INTRINSIC(unpackhi_epi16, a, b) : IP_INTRINSIC(unpacklo_epi16, a, b);
    if (size == 4)
        return upper ? IP_INTRINSIC(unpackhi_epi32, a, b) : IP_INTRINSIC(unpacklo_epi32, a, b);
    return upper ? IP_INTRINSIC(unpackhi_epi64, a, b) : IP_INTRINSIC(unpacklo_epi64, a, b);
#elif defined(IP_NEON)
    if (size == 1)
        return upper ? IP_NEON(vzip2q_u8, uint8x16_t, a, b) : IP_NEON(vzip1q_u8, uint8x16_t, a, b);
    if (size == 2)
        return upper ? IP_NEON(vzip2q_u16, uint16x8_t, a, b) : IP_NEON(vzip1q_u16, uint16x8_t, a, b);
    if (size == 4)
        return upper ? IP_NEON(vzip2q_u32, uint32x4_t, a, b) : IP_NEON(vzip1q_u32, uint32x4_t, a, b);
    return upper ? IP_NEON(vzip2q_u64, uint64x2_t, a, b) : IP_NEON(vzip1q_u64, uint64x2_t, a, b);
#else
    ip_byte_vector zipped = {0};
    for (int i = 0; i < IP_LANE_BYTES; i++)
        zipped[i] = ((ip_byte_vector)(i / size % 2 ? b : a))[8 * upper + i / (2 * size) * size + i % size];
    return (ip_vector)zipped;
#endif
}

// Clips to 0 to 255. Each lane of the result has four bytes from each of the four vectors.
IP_SPECIALISED ip_vector ip_pack_bytes(const ip_vector *words) {
#ifdef IP_INTRINSIC
    return IP_INTRINSIC(packus_epi16, IP_INTRINSIC(packs_epi32, words[0], words[1]),
                        IP_INTRINSIC(packs_epi32, words[2], words[3]));
#elif defined(IP_NEON)
    int16x8_t early = vqmovn_high_s32(vqmovn_s32((int32x4_t)words[0]), (int32x4_t)words[1]);
    int16x8_t late = vqmovn_high_s32(vqmovn_s32((int32x4_t)words[2]), (int32x4_t)words[3]);
    return (ip_vector)vqmovun_high_s16(vqmovun_s16(early), late);
#else
    ip_byte_vector packed = {0};
    for (int i = 0; i < IP_LANE_BYTES; i++)
        packed[i] = (uint8_t)ip_clamp(words[i / 4][i % 4], 0, 255);
    return (ip_vector)packed;
#endif
}

// Transposes the 4x4 words in each lane of four vectors.
IP_SPECIALISED void ip_transpose_words(ip_vector *rows) {
    ip_vector top[2] = {ip_zip(rows[0], rows[1], 4, false), ip_zip(rows[0], rows[1], 4, true)};
    ip_vector bottom[2] = {ip_zip(rows[2], rows[3], 4, false), ip_zip(rows[2], rows[3], 4, true)};
    for (int i = 0; i < 4; i++)
        rows[i] = ip_zip(top[i / 2], bottom[i / 2], 8, i % 2);
}
