// A row of samples to pixels: libjpeg's smooth upsampling and colour conversion, and the `gray` stage if it is wanted.
// Even and odd pixels go through as separate vectors of words, which needs no shuffles until the end.
#include "codec/jpeg/decode/state.h"

#ifdef __AVX2__
#include "codec/jpeg/vector.h"

#include <string.h>

typedef struct phases {
    vector even, odd;
} phases;

typedef struct color {
    vector red, green, blue; // not clipped
} color;

// ACROSS holds with halved rows too. DOWN is for halved rows alone.
typedef enum smoothing { NONE, DOWN, ACROSS } smoothing;

// Along a halved direction a pixel takes three parts of the nearer sample and one of the further.
typedef struct chroma_rows {
    const uint8_t *nearer, *further;
    const uint16_t *sums; // of those parts, when the columns are halved too
} chroma_rows;

typedef struct source_row {
    const uint8_t *luma;
    chroma_rows blue, red;
    int even_rounding, odd_rounding; // they alternate as libjpeg's do
} source_row;

static inline vector blend(vector nearer, vector further) {
    return V(add_epi16)(V(add_epi16)(nearer, nearer), V(add_epi16)(nearer, further));
}

// libjpeg does not smooth 4:1:1. The row then stands for chroma that was never subsampled.
static chroma_rows repeat_chroma(const ip_jpeg_decoder *decoder, int component, int y) {
    const uint8_t *restrict samples = ip_jpeg_plane_row(&decoder->planes[component], y);
    uint8_t *restrict repeated = (uint8_t *)decoder->chroma_sums[component - 1];
    for (size_t x = (size_t)decoder->left / 4, end = ip_divide_up((size_t)decoder->right, 4); x < end; x++)
        memcpy(repeated + 4 * x, &(uint32_t){samples[x] * 0x01010101U}, 4);
    return (chroma_rows){repeated, repeated, NULL};
}

// At the picture's edges the last real sample repeats.
IP_SPECIALISED chroma_rows prepare_chroma(const ip_jpeg_decoder *decoder, int component, int y) {
    if (decoder->chroma_across == 4)
        return repeat_chroma(decoder, component, y);
    const ip_jpeg_plane *plane = &decoder->planes[component];
    int halved = decoder->chroma_down - 1, row = y >> halved, last_row = (decoder->frame.height - 1) >> halved;
    const uint8_t *nearer = ip_jpeg_plane_row(plane, row);
    const uint8_t *further = ip_jpeg_plane_row(plane, ip_clamp(y % 2 ? row + halved : row - halved, 0, last_row));
    uint16_t *sums = decoder->chroma_sums[component - 1];
    if (decoder->chroma_across == 2) {
        int first = decoder->left / 2, before = ip_max(first - 1, 0), last = (decoder->frame.width - 1) / 2;
        for (int x = first, end = ip_min(decoder->right / 2, last); x <= end; x += VECTOR_BYTES / 2)
            store(sums + x, blend(load_widened(nearer + x), load_widened(further + x)));
        sums[first - 1] = (uint16_t)(3 * nearer[before] + further[before]);
        sums[last + 1] = (uint16_t)(3 * nearer[last] + further[last]);
    }
    return (chroma_rows){nearer, further, sums};
}

// Less 128.
IP_SPECIALISED phases chroma_at(const source_row *row, chroma_rows chroma, int x, smoothing kind) {
    vector even, odd;
    if (kind == NONE) {
        vector samples = load(chroma.nearer + x);
        return (phases){V(sub_epi16)(even_bytes(samples), words(128)), V(sub_epi16)(odd_bytes(samples), words(128))};
    }
    if (kind == ACROSS) {
        const uint16_t *sums = chroma.sums + x / 2;
        vector own = load(sums), tripled = V(add_epi16)(V(add_epi16)(own, own), own);
        even = V(add_epi16)(tripled, load(sums - 1));
        odd = V(add_epi16)(tripled, load(sums + 1));
    } else {
        vector nearer = load(chroma.nearer + x), further = load(chroma.further + x);
        even = blend(even_bytes(nearer), even_bytes(further));
        odd = blend(odd_bytes(nearer), odd_bytes(further));
    }
    int shift = kind == ACROSS ? 4 : 2;
    return (phases){V(srai_epi16)(V(add_epi16)(even, words(row->even_rounding - (128 << shift))), shift),
                    V(srai_epi16)(V(add_epi16)(odd, words(row->odd_rounding - (128 << shift))), shift)};
}

// (first * a + second * b) / 2^shift, rounded.
IP_SPECIALISED vector mix(vector a, int first, vector b, int second, int shift) {
    vector half = V(set1_epi32)(1 << (shift - 1));
    return V(packs_epi32)(V(srai_epi32)(V(add_epi32)(weigh(V(unpacklo_epi16)(a, b), first, second), half), shift),
                          V(srai_epi32)(V(add_epi32)(weigh(V(unpackhi_epi16)(a, b), first, second), half), shift));
}

// libjpeg's weights have 16 fractional bits. Halved, they round every chroma value the same way.
static inline color color_of(vector luma, vector blue, vector red) {
    return (color){V(add_epi16)(V(add_epi16)(luma, red), V(mulhrs_epi16)(red, words(13173))),
                   V(add_epi16)(luma, mix(blue, -11277, red, -23401, 15)),
                   V(add_epi16)(V(add_epi16)(luma, blue), V(mulhrs_epi16)(blue, words(25297)))};
}

static inline vector clipped(vector values) {
    return V(min_epi16)(V(max_epi16)(values, V_WHOLE(setzero)()), words(255));
}

// The weights sum to 65536, so green's can be left out of the products.
static inline vector gray_of(color pixels) {
    vector green = clipped(pixels.green);
    return V(add_epi16)(green, mix(V(sub_epi16)(clipped(pixels.red), green), 19595,
                                   V(sub_epi16)(clipped(pixels.blue), green), 7471, 16));
}

// Each lane has 16 pixels of a channel, the even ones first. This picks their places in a third of the lane's RGB.
IP_SPECIALISED vector spread(vector bytes, int channel, int third) {
    uint8_t places[LANE_BYTES];
#pragma GCC unroll 16
    for (int i = 0; i < LANE_BYTES; i++) {
        int at = LANE_BYTES * third + i, pixel = at / 3;
        places[i] = (uint8_t)(at % 3 == channel ? pixel / 2 + pixel % 2 * 8 : 128);
    }
    return V(shuffle_epi8)(bytes, in_every_lane(places));
}

IP_SPECIALISED void convert_vector(const source_row *row, int x, uint8_t *target, smoothing kind, int channels) {
    vector luma = load(row->luma + x);
    phases cb = chroma_at(row, row->blue, x, kind), cr = chroma_at(row, row->red, x, kind);
    color even = color_of(even_bytes(luma), cb.even, cr.even), odd = color_of(odd_bytes(luma), cb.odd, cr.odd);
    if (channels == 1) {
        store(target, V_WHOLE(or)(gray_of(even), V(slli_epi16)(gray_of(odd), 8)));
        return;
    }
    vector red = V(packus_epi16)(even.red, odd.red), green = V(packus_epi16)(even.green, odd.green),
           blue = V(packus_epi16)(even.blue, odd.blue);
#pragma GCC unroll 3
    for (int third = 0; third < 3; third++)
        store_lanes(target + (size_t)third * LANE_BYTES, (size_t)3 * LANE_BYTES,
                    V_WHOLE(or)(V_WHOLE(or)(spread(red, 0, third), spread(green, 1, third)), spread(blue, 2, third)));
}

IP_SPECIALISED void convert_span(source_row row, int x, int end, uint8_t *pixels, smoothing kind, int channels) {
    for (; x + VECTOR_BYTES <= end; x += VECTOR_BYTES)
        convert_vector(&row, x, pixels + (size_t)x * (size_t)channels, kind, channels);
    if (x < end) {
        uint8_t last[3 * VECTOR_BYTES];
        convert_vector(&row, x, last, kind, channels);
        memcpy(pixels + (size_t)x * (size_t)channels, last, (size_t)(end - x) * (size_t)channels);
    }
}

IP_SPECIALISED void convert_color(source_row row, int x, int end, uint8_t *pixels, smoothing kind, int channels) {
    channels == 1 ? convert_span(row, x, end, pixels, kind, 1) : convert_span(row, x, end, pixels, kind, 3);
}

void IP_VARIANT(ip_jpeg_convert_row)(const ip_jpeg_decoder *decoder, int y, uint8_t *pixels, int channels) {
    int left = decoder->left, right = decoder->right;
    source_row row = {.luma = ip_jpeg_plane_row(&decoder->planes[0], y)};
    if (decoder->frame.component_count == 1) {
        memcpy(pixels + left, row.luma + left, (size_t)(right - left));
        return;
    }
    row.blue = prepare_chroma(decoder, 1, y);
    row.red = prepare_chroma(decoder, 2, y);
    if (decoder->chroma_across == 2) {
        row.even_rounding = decoder->chroma_down == 2 ? 8 : 4;
        row.odd_rounding = decoder->chroma_down == 2 ? 7 : 8;
        convert_color(row, left, right, pixels, ACROSS, channels);
    } else if (decoder->chroma_down == 2) {
        row.even_rounding = row.odd_rounding = 1 + y % 2;
        convert_color(row, left, right, pixels, DOWN, channels);
    } else {
        convert_color(row, left, right, pixels, NONE, channels);
    }
}
#endif
