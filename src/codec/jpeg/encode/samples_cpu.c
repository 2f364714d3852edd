// Pixels to the samples of a row of MCUs, with libjpeg's colour conversion and downsampling. Beyond the picture, its
// last column and the last row of each plane repeat.
#include "codec/jpeg/encode/state.h"

#ifdef __AVX2__
#include "codec/jpeg/vector.h"

#include <string.h>

typedef struct samples {
    vector luma, blue, red;
} samples;

static inline vector load_lanes(const uint8_t *source, size_t step) {
    __m256i low = _mm256_loadu2_m128i((const void *)(source + step), (const void *)source);
#ifdef __AVX512BW__
    __m512i three =
        _mm512_inserti32x4(_mm512_castsi256_si512(low), _mm_loadu_si128((const void *)(source + 2 * step)), 2);
    return _mm512_inserti32x4(three, _mm_loadu_si128((const void *)(source + 3 * step)), 3);
#else
    return low;
#endif
}

static inline void store_narrowed(uint8_t *target, vector values) {
#ifdef __AVX512BW__
    _mm256_storeu_si256((void *)target, _mm512_cvtepi16_epi8(values));
#else
    _mm_storeu_si128((void *)target,
                     _mm_packus_epi16(_mm256_castsi256_si128(values), _mm256_extracti128_si256(values, 1)));
#endif
}

// From 32-bit sums with 16 fractional bits.
static inline vector to_bytes(const vector *sums) {
    return V(packus_epi16)(V(packs_epi32)(V(srli_epi32)(sums[0], 16), V(srli_epi32)(sums[1], 16)),
                           V(packs_epi32)(V(srli_epi32)(sums[2], 16), V(srli_epi32)(sums[3], 16)));
}

// Luma's weights sum to 65536 and chroma's to 0, so each is one dot product of green less red and green less blue.
IP_SPECIALISED samples convert(const uint8_t *pixels) {
    static const uint8_t GREEN_RED_GREEN_BLUE[LANE_BYTES] = {1, 0, 1, 2, 4, 3, 4, 5, 7, 6, 7, 8, 10, 9, 10, 11};
    vector luma[4], blue[4], red[4], centre = V(set1_epi32)((128 << 16) + 32767);
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        vector bytes =
            V(shuffle_epi8)(load_lanes(pixels + 12 * i, (size_t)3 * LANE_BYTES), in_every_lane(GREEN_RED_GREEN_BLUE));
        vector differences = V(maddubs_epi16)(bytes, words(0xff01));
        vector green = V_WHOLE(or)(V_WHOLE(and)(bytes, V(set1_epi32)(255 << 16)), V(set1_epi32)(32768));
        luma[i] = V(add_epi32)(weigh(differences, -19595, -7471), green);
        blue[i] = V(add_epi32)(weigh(differences, 11059, -32768), centre);
        red[i] = V(add_epi32)(weigh(differences, -32768, 5329), centre);
    }
    return (samples){to_bytes(luma), to_bytes(blue), to_bytes(red)};
}

IP_SPECIALISED samples samples_at(const uint8_t *row, int x, int width) {
    uint8_t padded[3 * VECTOR_BYTES + LANE_BYTES];
    const uint8_t *pixels = row + 3 * (size_t)x;
    if (x + VECTOR_BYTES > width) {
        size_t size = 3 * (size_t)(width - x);
        pixels = memcpy(padded, pixels, size);
        // No MCU reaches further than this.
        for (size_t at = size; at % ((size_t)3 * LANE_BYTES) != 0; at += 3)
            memcpy(padded + at, padded + size - 3, 3);
    }
    return convert(pixels);
}

// Where a row is halved the rounding alternates along it, as libjpeg's does.
IP_SPECIALISED void store_chroma(uint8_t *row, int x, vector upper, vector lower, int across, int down) {
    if (across == 1) {
        store(row + x, down == 2 ? V(avg_epu8)(upper, lower) : upper);
        return;
    }
    vector ones = V(set1_epi8)(1), rounding = V(set1_epi32)(down << 16 | (down - 1));
    vector sums = V(add_epi16)(V(maddubs_epi16)(upper, ones), rounding);
    if (down == 2)
        sums = V(add_epi16)(sums, V(maddubs_epi16)(lower, ones));
    store_narrowed(row + x / 2, V(srli_epi16)(sums, down));
}

IP_SPECIALISED void convert_rows(const ip_jpeg_encoder *encoder, int top, int across, int down) {
    int width = encoder->image.shape.width, last = encoder->image.shape.height - 1;
    size_t stride = encoder->stride;
    uint8_t *luma = encoder->planes[0], *blue = encoder->planes[1], *red = encoder->planes[2];
    for (int y = top; y < top + down * IP_JPEG_BLOCK_SIDE; y += down) {
        const uint8_t *first = ip_row(&encoder->image, ip_min(y, last / down * down));
        const uint8_t *second = ip_row(&encoder->image, ip_min(y + 1, last));
        for (int x = 0; x < width; x += VECTOR_BYTES) {
            samples upper = samples_at(first, x, width), lower = down == 2 ? samples_at(second, x, width) : upper;
            store(luma + x, y > last ? lower.luma : upper.luma);
            if (down == 2)
                store(luma + stride + x, lower.luma);
            store_chroma(blue, x, upper.blue, lower.blue, across, down);
            store_chroma(red, x, upper.red, lower.red, across, down);
        }
        luma += (size_t)down * stride;
        blue += stride;
        red += stride;
    }
}

static void copy_rows(const ip_jpeg_encoder *encoder, int top) {
    size_t width = (size_t)encoder->image.shape.width;
    for (int y = 0; y < IP_JPEG_BLOCK_SIDE; y++) {
        uint8_t *row = encoder->planes[0] + (size_t)y * encoder->stride;
        memcpy(row, ip_row(&encoder->image, ip_min(top + y, encoder->image.shape.height - 1)), width);
        memset(row + width, row[width - 1], ip_round_up(width, IP_JPEG_BLOCK_SIDE) - width);
    }
}

void IP_VARIANT(ip_jpeg_make_samples)(ip_jpeg_encoder *encoder, int mcu_row) {
    int top = mcu_row * encoder->down * IP_JPEG_BLOCK_SIDE;
    if (encoder->image.shape.channels == 1)
        copy_rows(encoder, top);
    else if (encoder->across == 1 && encoder->down == 1)
        convert_rows(encoder, top, 1, 1);
    else if (encoder->across == 1)
        convert_rows(encoder, top, 1, 2);
    else if (encoder->down == 1)
        convert_rows(encoder, top, 2, 1);
    else
        convert_rows(encoder, top, 2, 2);
}
#endif
