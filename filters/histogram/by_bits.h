// Counting gray levels without a store for each pixel, on AVX-512.
//
// The top two bits sort the pixels into four lists. The other six choose a bit of a 64-bit word, and the words of a
// list are added with each bit position as a number of its own, whose binary digits stand in one vector each.
#pragma once

#include "histogram/histogram.h"
#include "shared/simd/vector.h"

enum { LISTS = 4, LIST_LEVELS = IP_LEVELS / LISTS, DIGITS = 6, BLOCK = IP_VECTOR_BYTES << 3, RUN = 4096 };

// A byte of `carried` grows by at most one with each block.
enum { MOST_BLOCKS = UINT8_MAX };

typedef struct level_list {
    ip_vector digits[DIGITS];
    ip_byte_vector carried[8]; // what overflowed `digits`; bit b of a byte counts in that byte of vector b
    int blocks, size;
    uint8_t pixels[BLOCK + RUN + 2 * IP_VECTOR_BYTES];
} level_list;

// Adds eight vectors of bits to three digits, and returns the carries into the fourth.
IP_SPECIALISED ip_vector add_eight(ip_vector *digits, ip_vector *bits) {
    enum { ODD = 0x96, MAJORITY = 0xE8 };
#pragma GCC unroll 3
    for (int digit = 0; digit < 3; digit++) {
        const int pairs = 4 >> digit;
#pragma GCC unroll 4
        for (int i = 0; i < pairs; i++) {
            __m512i old = (__m512i)digits[digit], first = (__m512i)bits[2 * i], second = (__m512i)bits[2 * i + 1];
            digits[digit] = (ip_vector)_mm512_ternarylogic_epi64(old, first, second, ODD);
            bits[i] = (ip_vector)_mm512_ternarylogic_epi64(old, first, second, MAJORITY);
        }
    }
    return bits[0];
}

IP_SPECIALISED void spread_bits(ip_byte_vector *counters, ip_vector bits, int weight) {
#pragma GCC unroll 8
    for (int bit = 0; bit < 8; bit++) {
        __mmask64 set = _mm512_test_epi8_mask((__m512i)bits, _mm512_set1_epi8((char)(1 << bit)));
        __m512i before = (__m512i)counters[bit];
        counters[bit] = (ip_byte_vector)_mm512_mask_add_epi8(before, set, before, _mm512_set1_epi8((char)weight));
    }
}

static inline void move_counts(ip_byte_vector *counters, int weight, uint64_t *counts) {
    for (int bit = 0; bit < 8; bit++) {
        __m512i bytes = (__m512i)counters[bit];
        __m512i sums = _mm512_add_epi16(_mm512_cvtepu8_epi16(_mm512_castsi512_si256(bytes)),
                                        _mm512_cvtepu8_epi16(_mm512_extracti64x4_epi64(bytes, 1)));
        ip_half_vector words = (ip_half_vector)sums;
        for (int byte = 0; byte < 8; byte++)
            counts[8 * byte + bit] +=
                (uint64_t)weight * (uint32_t)(words[byte] + words[8 + byte] + words[16 + byte] + words[24 + byte]);
        counters[bit] = (ip_byte_vector){0};
    }
}

// Counts the whole blocks of a list, and keeps the rest.
static inline void count_blocks(level_list *list, uint64_t *counts) {
    ip_vector digits[DIGITS];
    memcpy(digits, list->digits, sizeof digits);
    const uint8_t *next = list->pixels;
    for (; list->size >= BLOCK; list->size -= BLOCK) {
        ip_vector carries[8];
#pragma GCC unroll 8
        for (int vector = 0; vector < 8; vector++, next += IP_VECTOR_BYTES) {
            // A rotation looks only at the low six bits of each word's first byte.
            ip_vector bits[8];
#pragma GCC unroll 8
            for (int byte = 0; byte < 8; byte++)
                bits[byte] = IP_INTRINSIC(rolv_epi64, _mm512_set1_epi64(1), ip_load(next + byte));
            carries[vector] = add_eight(digits, bits);
        }
        spread_bits(list->carried, add_eight(digits + 3, carries), 1);
        if (++list->blocks % MOST_BLOCKS == 0)
            move_counts(list->carried, 1 << DIGITS, counts);
    }
    memcpy(list->digits, digits, sizeof digits);
    memmove(list->pixels, next, (size_t)list->size);
}

static inline void finish_list(level_list *list, uint64_t *counts) {
    count_blocks(list, counts);
    move_counts(list->carried, 1 << DIGITS, counts);
    for (int digit = 0; digit < DIGITS; digit++)
        spread_bits(list->carried, list->digits[digit], 1 << digit);
    move_counts(list->carried, 1, counts);
    for (int i = 0; i < list->size; i++)
        counts[list->pixels[i] % LIST_LEVELS]++;
}

static inline void sort_into_lists(level_list *lists, const uint8_t *pixels, int count, size_t stride) {
    uint8_t *ends[LISTS];
    for (int i = 0; i < LISTS; i++)
        ends[i] = lists[i].pixels + lists[i].size;
    for (int x = 0; x < count; x += IP_VECTOR_BYTES) {
        ip_prefetch(pixels, stride + (size_t)x);
        __m512i bytes = (__m512i)ip_load(pixels + x);
        uint64_t real = _bzhi_u64(~0ULL, (unsigned)ip_min(count - x, IP_VECTOR_BYTES));
        uint64_t high = _mm512_movepi8_mask(bytes), low = _mm512_movepi8_mask(_mm512_add_epi8(bytes, bytes));
#pragma GCC unroll 4
        for (int i = 0; i < LISTS; i++) {
            uint64_t members = (i / 2 ? high : ~high) & (i % 2 ? low : ~low) & real;
            ip_store(ends[i], (ip_vector)_mm512_mask_compress_epi8(bytes, members, bytes));
            ends[i] += __builtin_popcountll(members);
        }
    }
    for (int i = 0; i < LISTS; i++)
        lists[i].size = (int)(ends[i] - lists[i].pixels);
}

static inline void count_gray_by_bits(const ip_task *task, int first, int end) {
    level_list lists[LISTS];
    for (int i = 0; i < LISTS; i++)
        memset(&lists[i], 0, offsetof(level_list, pixels));
    int width = task->source.shape.width;
    for (int y = first; y < end; y++) {
        for (int x = 0; x < width; x += RUN) {
            sort_into_lists(lists, ip_row(&task->source, y) + x, ip_min(RUN, width - x), task->source.stride);
            for (int i = 0; i < LISTS; i++)
                if (lists[i].size >= BLOCK)
                    count_blocks(&lists[i], task->measurement + i * LIST_LEVELS);
        }
    }
    for (int i = 0; i < LISTS; i++)
        finish_list(&lists[i], task->measurement + i * LIST_LEVELS);
}
