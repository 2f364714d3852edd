// libjpeg's accurate integer inverse DCT, of a group of neighbouring blocks, one to a lane.
//
// A line of eight values enters as the pairs 0 and 4, 2 and 6, 1 and 3, 5 and 7. The entropy decoder puts the
// coefficients where the first pass finds them so paired, in such an order that the second pass does too.
#pragma once

#include "codec/jpeg/vector.h"

enum { GROUP_VECTORS = 8 };

// In words from the block's first.
static inline int place_in_group(int row, int column) {
    static const uint8_t ORDER[8] = {0, 4, 2, 5, 1, 6, 3, 7};
    int vector_index = ORDER[column] / 4 * 4 + ORDER[row] / 2;
    return vector_index * VECTOR_BYTES / 2 + ORDER[column] % 4 * 2 + ORDER[row] % 2;
}

// libjpeg's butterflies round only at their end, so multiplied out into these 13-bit weights they give the same sums.
IP_SPECIALISED void transform_lines(const vector *pairs, int shift, vector *values) {
    static const int ODD[4][4] = {{11363, 9633, 6437, 2260},
                                  {9633, -2259, -11362, -6436},
                                  {6437, -11362, 2261, 9633},
                                  {2260, -6436, 9633, -11363}};
    vector half = V(set1_epi32)(1 << (shift - 1));
    vector sum = V(add_epi32)(weigh(pairs[0], 8192, 8192), half);
    vector difference = V(add_epi32)(weigh(pairs[0], 8192, -8192), half);
    vector outer = weigh(pairs[1], 10703, 4433), inner = weigh(pairs[1], 4433, -10704);
    const vector even[] = {V(add_epi32)(sum, outer), V(add_epi32)(difference, inner), V(sub_epi32)(difference, inner),
                           V(sub_epi32)(sum, outer)};
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        vector odd = V(add_epi32)(weigh(pairs[2], ODD[i][0], ODD[i][1]), weigh(pairs[3], ODD[i][2], ODD[i][3]));
        values[i] = V(srai_epi32)(V(add_epi32)(even[i], odd), shift);
        values[7 - i] = V(srai_epi32)(V(sub_epi32)(even[i], odd), shift);
    }
}

// Each lane holds its block's part of the one row, then of the other.
static inline void store_two_rows(vector rows, uint8_t *first, uint8_t *second) {
#ifdef __AVX512BW__
    rows = _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), rows);
    _mm256_storeu_si256((void *)first, _mm512_castsi512_si256(rows));
    _mm256_storeu_si256((void *)second, _mm512_extracti64x4_epi64(rows, 1));
#else
    _mm256_storeu2_m128i((void *)second, (void *)first, _mm256_permute4x64_epi64(rows, 0xd8));
#endif
}

// From four columns of four rows, in each lane, to clipped samples row by row.
static inline vector square_of(const vector *columns) {
    static const uint8_t BY_ROW[LANE_BYTES] = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    vector centred = V(packs_epi16)(V(packs_epi32)(columns[0], columns[1]), V(packs_epi32)(columns[2], columns[3]));
    return V(shuffle_epi8)(V_WHOLE(xor)(centred, V(set1_epi8)(-128)), in_every_lane(BY_ROW));
}

// Leaves the coefficients zeroed. Returns words that have their highest bit set where the first pass gave a value
// beyond 15 bits: libjpeg-turbo adds pairs of those in 16 bits, so there its result is another. No picture has such.
static inline vector inverse_dct(vector *coefficients, const vector *quantisers, uint8_t *samples, size_t stride) {
    vector halves[2][8], rows[8], large = V_WHOLE(setzero)();
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++) {
        vector pairs[4];
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++) {
            pairs[i] = V(mullo_epi16)(coefficients[4 * half + i], quantisers[4 * half + i]);
            coefficients[4 * half + i] = V_WHOLE(setzero)();
        }
        transform_lines(pairs, 11, halves[half]);
    }
#pragma GCC unroll 8
    for (int y = 0; y < 8; y++) {
        rows[y] = V(packs_epi32)(halves[0][y], halves[1][y]);
        large = V_WHOLE(or)(large, V(add_epi16)(rows[y], words(1 << 14)));
    }
#pragma GCC unroll 2
    for (size_t top = 0; top < 8; top += 4, samples += 4 * stride) {
        vector columns[8];
        transpose_items(rows + top);
        transform_lines(rows + top, 18, columns);
        vector left = square_of(columns), right = square_of(columns + 4);
        store_two_rows(V(unpacklo_epi32)(left, right), samples, samples + stride);
        store_two_rows(V(unpackhi_epi32)(left, right), samples + 2 * stride, samples + 3 * stride);
    }
    return large;
}

static inline bool any_highest_bit(vector flags) {
#ifdef __AVX512BW__
    return _mm512_movepi16_mask(flags) != 0;
#else
    return ((uint32_t)_mm256_movemask_epi8(flags) & 0xaaaaaaaa) != 0;
#endif
}
