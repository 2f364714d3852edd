// The matrix conversion with AVX-512's byte permutes: 64 pixels at a time, a vector for each channel, and no gather.
#pragma once

#include "pipeline/operation.h"
#include "srgb/byte_tables.h"

#include <immintrin.h>

enum { BLOCK = 64 };

// Byte i of the result is byte `places[i]` of three or four vectors.
IP_SPECIALISED __m512i pick_among(const __m512i *vectors, int count, __m512i places) {
    __m512i lower = _mm512_permutex2var_epi8(vectors[0], places, vectors[1]);
    __m512i upper = count == 3 ? _mm512_permutexvar_epi8(places, vectors[2])
                               : _mm512_permutex2var_epi8(vectors[2], places, vectors[3]);
    return _mm512_mask_blend_epi8(_mm512_movepi8_mask(places), lower, upper);
}

IP_SPECIALISED __m512i look_up(const uint8_t *table, __m512i bytes) {
    __m512i vectors[4];
    for (int i = 0; i < 4; i++)
        vectors[i] = _mm512_loadu_si512(table + i * BLOCK);
    return pick_among(vectors, 4, bytes);
}

IP_SPECIALISED __m512i number_pair(const int16_t *numbers) {
    return _mm512_set1_epi32((int32_t)((uint16_t)numbers[0] | (uint32_t)(uint16_t)numbers[1] << 16));
}

// For 32 pixels: the clipped light of channel c, from the three that they have.
IP_SPECIALISED __m512i mix_lights(const ip_byte_tables *tables, const __m512i *lights, int c) {
    __m512i one = _mm512_set1_epi16(1), sums[2];
    for (int i = 0; i < 2; i++) {
        __m512i red_green =
            i ? _mm512_unpackhi_epi16(lights[0], lights[1]) : _mm512_unpacklo_epi16(lights[0], lights[1]);
        __m512i blue_one = i ? _mm512_unpackhi_epi16(lights[2], one) : _mm512_unpacklo_epi16(lights[2], one);
        __m512i sum = _mm512_dpwssd_epi32(_mm512_madd_epi16(red_green, number_pair(tables->rows[c])), blue_one,
                                          number_pair(tables->rows[c] + 2));
        sums[i] = _mm512_srai_epi32(sum, IP_LIGHT_BITS);
    }
    __m512i light = _mm512_adds_epi16(_mm512_packs_epi32(sums[0], sums[1]), lights[c]);
    return _mm512_min_epi16(_mm512_max_epi16(light, _mm512_setzero_si512()), _mm512_set1_epi16(IP_FULL_LIGHT - 1));
}

IP_SPECIALISED __m512i estimate_levels(const ip_byte_tables *tables, __m512i light) {
    __m512i stretch = _mm512_srli_epi16(light, ip_stretch_zones[0].shift);
    for (size_t i = 1; i < IP_COUNT_OF(ip_stretch_zones); i++)
        stretch = _mm512_min_epi16(stretch, _mm512_add_epi16(_mm512_srli_epi16(light, ip_stretch_zones[i].shift),
                                                             _mm512_set1_epi16((int16_t)ip_stretch_zones[i].first)));
    __m512i slope = _mm512_permutexvar_epi16(stretch, _mm512_loadu_si512(tables->slopes));
    __m512i base = _mm512_permutexvar_epi16(stretch, _mm512_loadu_si512(tables->bases));
    __m512i rise = _mm512_mulhi_epu16(_mm512_slli_epi16(light, 2), slope);
    return _mm512_srli_epi16(_mm512_add_epi16(rise, base), IP_ESTIMATE_BITS);
}

IP_SPECIALISED __m512i levels_of(const ip_byte_tables *tables, __m512i early, __m512i late) {
    __m512i low = _mm512_set1_epi16(255);
    __m512i estimates = _mm512_packus_epi16(estimate_levels(tables, early), estimate_levels(tables, late));
    __m512i low_bytes = _mm512_packus_epi16(_mm512_and_si512(early, low), _mm512_and_si512(late, low));
    __m512i past = _mm512_sub_epi8(low_bytes, look_up(tables->next_starts, estimates));
    __mmask64 too_low = _mm512_cmplt_epu8_mask(past, _mm512_set1_epi8(IP_MOST_PAST_START));
    return _mm512_mask_add_epi8(estimates, too_low, estimates, _mm512_set1_epi8(1));
}

IP_SPECIALISED void convert_planes(const ip_byte_tables *tables, __m512i *planes) {
    __m512i early[3], late[3];
#pragma GCC unroll 3
    for (int c = 0; c < 3; c++) {
        __m512i low = look_up(tables->light[c][0], planes[c]), high = look_up(tables->light[c][1], planes[c]);
        early[c] = _mm512_unpacklo_epi8(low, high);
        late[c] = _mm512_unpackhi_epi8(low, high);
    }
#pragma GCC unroll 3
    for (int c = 0; c < 3; c++)
        planes[c] = levels_of(tables, mix_lights(tables, early, c), mix_lights(tables, late, c));
}

IP_SPECIALISED void convert_by_bytes(const ip_task *task, int first, int end, int channels) {
    const ip_byte_tables *tables = &((const ip_matrix_asset *)task->asset)->bytes;
    uint8_t to_planes[IP_MAX_CHANNELS * BLOCK], to_pixels[IP_MAX_CHANNELS * BLOCK];
    for (int i = 0; i < channels * BLOCK; i++) {
        to_pixels[i] = (uint8_t)(i % channels * BLOCK + i / channels);
        to_planes[to_pixels[i]] = (uint8_t)i;
    }
    int size = ip_row_bytes(task->source.shape);
    for (int y = first; y < end; y++) {
        const uint8_t *source = ip_row(&task->source, y);
        uint8_t *target = ip_row(&task->target, y);
        for (int at = 0; at < size; at += channels * BLOCK) {
            __m512i pixels[IP_MAX_CHANNELS], planes[IP_MAX_CHANNELS];
            for (int i = 0; i < channels; i++)
                pixels[i] = _mm512_loadu_si512(source + ip_min(at + i * BLOCK, size));
            for (int c = 0; c < channels; c++)
                planes[c] = pick_among(pixels, channels, _mm512_loadu_si512(to_planes + c * BLOCK));
            convert_planes(tables, planes);
            for (int i = 0; i < channels && at + i * BLOCK < size; i++) {
                __m512i bytes = pick_among(planes, channels, _mm512_loadu_si512(to_pixels + i * BLOCK));
                int room = size - at - i * BLOCK;
                _mm512_mask_storeu_epi8(target + at + i * BLOCK, room < BLOCK ? ~(~0ULL << room) : ~0ULL, bytes);
            }
        }
    }
}
