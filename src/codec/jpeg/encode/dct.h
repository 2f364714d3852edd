// libjpeg's accurate integer forward DCT and quantisation, of a group of neighbouring blocks, one to a lane.
// libjpeg's butterflies round only at their end, so multiplied out into 13-bit weights they give the same sums.
#pragma once

#include "codec/jpeg/encode/state.h"
#include "codec/jpeg/vector.h"
#include "codec/jpeg/zigzag.h"

#include <string.h>

typedef struct group {
    _Alignas(VECTOR_BYTES) int16_t coefficients[IP_JPEG_BLOCK_SIDE][LANES * IP_JPEG_BLOCK_SIDE]; // by row and block
    _Alignas(VECTOR_BYTES) uint16_t nonzero[4][LANES]; // in zigzag order from the lowest bit, by quarter and block
} group;

// Of the sums of mirrored samples for the even coefficients, and of their differences for the odd ones.
static const int16_t WEIGHTS[8][4] = {
    {8192, 8192, 8192, 8192},   {11363, 9633, 6437, 2260},  {10703, 4433, -4433, -10703}, {9633, -2259, -11362, -6436},
    {8192, -8192, -8192, 8192}, {6437, -11362, 2261, 9633}, {4433, -10704, 10704, -4433}, {2260, -6436, 9633, -11363}};

// Four coefficients. `folded` holds two sums, two differences, and then the other two of each.
IP_SPECIALISED vector transform_half_row(vector folded, vector swapped, int first) {
    int16_t own[8], other[8];
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++) {
        own[i] = WEIGHTS[first + i / 2][i / 4 * 2 + i % 2];
        other[i] = WEIGHTS[first + i / 2][2 - i / 4 * 2 + i % 2];
    }
    // Centring the samples changes only the first coefficient.
    const int32_t offsets[] = {1024 - (first == 0 ? 8 * 128 * 8192 : 0), 1024, 1024, 1024};
    vector sums = V(add_epi32)(V(madd_epi16)(folded, in_every_lane(own)), V(madd_epi16)(swapped, in_every_lane(other)));
    return V(srai_epi32)(V(add_epi32)(sums, in_every_lane(offsets)), 11);
}

// It keeps two extra bits, which the columns drop.
static inline vector transform_row(const uint8_t *samples) {
    static const uint8_t MIRRORED[LANE_BYTES] = {0, 14, 2, 12, 0, 14, 2, 12, 4, 10, 6, 8, 4, 10, 6, 8};
    static const int8_t SIGNS[LANE_BYTES] = {1, 1, 1, 1, 1, -1, 1, -1, 1, 1, 1, 1, 1, -1, 1, -1};
    vector folded =
        V(maddubs_epi16)(V(shuffle_epi8)(load_widened(samples), in_every_lane(MIRRORED)), in_every_lane(SIGNS));
    vector swapped = V(alignr_epi8)(folded, folded, 8);
    return V(packs_epi32)(transform_half_row(folded, swapped, 0), transform_half_row(folded, swapped, 4));
}

// `pairs` are the left and right halves of two interleaved rows, and of two more if there are four `weights`.
IP_SPECIALISED vector weigh_rows(const vector *pairs, const int16_t *weights, int count) {
    vector halves[2];
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++) {
        vector sums = V(add_epi32)(weigh(pairs[i], weights[0], weights[1]), V(set1_epi32)(1 << 14));
        halves[i] = count == 4 ? V(add_epi32)(sums, weigh(pairs[2 + i], weights[2], weights[3])) : sums;
    }
    return V(packs_epi32)(V(srai_epi32)(halves[0], 15), V(srai_epi32)(halves[1], 15));
}

IP_SPECIALISED void transform_columns(vector *rows) {
    vector sums[4], differences[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        sums[i] = V(add_epi16)(rows[i], rows[7 - i]);
        differences[i] = V(sub_epi16)(rows[i], rows[7 - i]);
    }
    vector outer = V(add_epi16)(sums[0], sums[3]), inner = V(add_epi16)(sums[1], sums[2]), quarter = words(1 << 13);
    rows[0] = V(mulhrs_epi16)(V(add_epi16)(outer, inner), quarter);
    rows[4] = V(mulhrs_epi16)(V(sub_epi16)(outer, inner), quarter);
    outer = V(sub_epi16)(sums[0], sums[3]);
    inner = V(sub_epi16)(sums[1], sums[2]);
    const vector even[] = {V(unpacklo_epi16)(outer, inner), V(unpackhi_epi16)(outer, inner)};
    rows[2] = weigh_rows(even, WEIGHTS[2], 2);
    rows[6] = weigh_rows(even, WEIGHTS[6], 2);
    const vector odd[] = {
        V(unpacklo_epi16)(differences[0], differences[1]), V(unpackhi_epi16)(differences[0], differences[1]),
        V(unpacklo_epi16)(differences[2], differences[3]), V(unpackhi_epi16)(differences[2], differences[3])};
#pragma GCC unroll 4
    for (int y = 1; y < 8; y += 2)
        rows[y] = weigh_rows(odd, WEIGHTS[y], 4);
}

static inline vector quantise(vector values, const ip_jpeg_divisors *divisors, size_t first) {
    vector sizes = V(add_epi16)(V(abs_epi16)(values), in_every_lane(divisors->half + first));
    sizes = V(mulhi_epu16)(sizes, in_every_lane(divisors->reciprocal + first));
    sizes = V(mulhi_epu16)(sizes, in_every_lane(divisors->scale + first));
#ifdef __AVX512BW__
    return _mm512_mask_sub_epi16(sizes, _mm512_movepi16_mask(values), _mm512_setzero_si512(), sizes);
#else
    return _mm256_sign_epi16(sizes, values);
#endif
}

static inline void store_nonzero(uint16_t *bits, vector bytes) {
#ifdef __AVX512BW__
    uint64_t mask = _mm512_test_epi8_mask(bytes, bytes);
#else
    uint32_t mask = ~(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_setzero_si256()));
#endif
    memcpy(bits, &mask, sizeof mask);
}

// The rows shrink to bytes in pairs, from which shuffles pick each quarter of the zigzag order.
IP_SPECIALISED void find_nonzero(const vector *rows, group *blocks) {
#pragma GCC unroll 4
    for (size_t quarter = 0; quarter < 4; quarter++) {
        vector places = in_every_lane(IP_JPEG_ZIGZAG + quarter * LANE_BYTES), picked = V_WHOLE(setzero)();
#pragma GCC unroll 4
        for (size_t pair = 0; pair < 4; pair++) {
            // A place in another pair gets its highest bit set, and so picks zero.
            vector own =
                V(adds_epu8)(V_WHOLE(xor)(places, V(set1_epi8)((char)(pair * LANE_BYTES))), V(set1_epi8)(0x70));
            picked = V_WHOLE(or)(picked, V(shuffle_epi8)(V(packs_epi16)(rows[2 * pair], rows[2 * pair + 1]), own));
        }
        store_nonzero(blocks->nonzero[quarter], picked);
    }
}

IP_SPECIALISED void transform_rows(const uint8_t *samples, size_t stride, vector *rows) {
#pragma GCC unroll 8
    for (size_t y = 0; y < IP_JPEG_BLOCK_SIDE; y++)
        rows[y] = transform_row(samples + y * stride);
    transform_columns(rows);
}

static inline void transform_group(const uint8_t *samples, size_t stride, const ip_jpeg_divisors *divisors,
                                   group *blocks) {
    vector rows[IP_JPEG_BLOCK_SIDE];
    transform_rows(samples, stride, rows);
#pragma GCC unroll 8
    for (size_t y = 0; y < IP_JPEG_BLOCK_SIDE; y++) {
        rows[y] = quantise(rows[y], divisors, y * IP_JPEG_BLOCK_SIDE);
        store(blocks->coefficients[y], rows[y]);
    }
    find_nonzero(rows, blocks);
}

// A zone depends on the zeros before it, so that part goes block by block.
static void transform_group_in_zones(const uint8_t *samples, size_t stride, const ip_jpeg_zones *zones, group *blocks) {
    vector rows[IP_JPEG_BLOCK_SIDE];
    transform_rows(samples, stride, rows);
    memcpy(blocks->coefficients, rows, sizeof rows);
    for (size_t lane = 0; lane < LANES; lane++) {
        int ordered[IP_JPEG_BLOCK_AREA];
        IP_JPEG_UNROLL
        for (size_t k = 0; k < IP_JPEG_BLOCK_AREA; k++)
            ordered[k] = blocks->coefficients[IP_JPEG_ZIGZAG[k] / 8][lane * 8 + IP_JPEG_ZIGZAG[k] % 8];
        ip_jpeg_quantise_in_zones(zones, ordered);
        IP_JPEG_UNROLL
        for (size_t k = 0; k < IP_JPEG_BLOCK_AREA; k++)
            blocks->coefficients[IP_JPEG_ZIGZAG[k] / 8][lane * 8 + IP_JPEG_ZIGZAG[k] % 8] = (int16_t)ordered[k];
    }
    memcpy(rows, blocks->coefficients, sizeof rows);
    find_nonzero(rows, blocks);
}
