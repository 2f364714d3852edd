#include "gray/gray.h"
#include "shared/simd/vector.h"

#ifdef __AVX2__
#include <immintrin.h>

// Green's weight is too large for a signed 16-bit multiplier, so half of it goes with red and half with blue.
IP_SPECIALISED __m256i gray_of_eight(const uint8_t *pixels, char channels) {
    __m256i bytes = _mm256_loadu2_m128i((const __m128i *)(pixels + 4 * (size_t)channels), (const __m128i *)pixels);
    __m256i starts =
        _mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 0, 1, 2, 3), _mm256_set1_epi32(channels * 0x10001));
    __m256i red_green = _mm256_shuffle_epi8(
        bytes, _mm256_or_si256(_mm256_add_epi8(starts, _mm256_set1_epi32(0x10000)), _mm256_set1_epi16((short)0x8000)));
    __m256i blue_green = _mm256_shuffle_epi8(
        bytes, _mm256_or_si256(_mm256_add_epi8(starts, _mm256_set1_epi32(0x10002)), _mm256_set1_epi16((short)0x8000)));
    __m256i sum =
        _mm256_add_epi32(_mm256_madd_epi16(red_green, _mm256_set1_epi32(IP_GRAY_GREEN / 2 << 16 | IP_GRAY_RED)),
                         _mm256_madd_epi16(blue_green, _mm256_set1_epi32(IP_GRAY_GREEN / 2 << 16 | IP_GRAY_BLUE)));
    return _mm256_srli_epi32(_mm256_add_epi32(sum, _mm256_set1_epi32(32768)), 16);
}

static int convert_rgb_vectors(const uint8_t *from, uint8_t *to, int width) {
    int x = 0;
    for (; x + 32 <= width; x += 32, from += 96) {
        ip_prefetch_ahead(from);
        ip_prefetch_ahead(from + IP_CACHE_LINE);
        ip_prefetch_ahead(to + x);
        __m256i low = _mm256_packus_epi32(gray_of_eight(from, 3), gray_of_eight(from + 24, 3));
        __m256i high = _mm256_packus_epi32(gray_of_eight(from + 48, 3), gray_of_eight(from + 72, 3));
        __m256i in_order =
            _mm256_permutevar8x32_epi32(_mm256_packus_epi16(low, high), _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
        _mm256_storeu_si256((__m256i *)(to + x), in_order);
    }
    return x;
}

IP_SPECIALISED __m256i gray_and_alpha_of_eight(const uint8_t *pixels) {
    __m256i alpha = _mm256_srli_epi32(_mm256_loadu_si256((const __m256i *)pixels), 24);
    return _mm256_or_si256(gray_of_eight(pixels, 4), _mm256_slli_epi32(alpha, 8));
}

static int convert_rgba_vectors(const uint8_t *from, uint8_t *to, int width) {
    int x = 0;
    for (; x + 16 <= width; x += 16, from += 64, to += 32) {
        ip_prefetch_ahead(from);
        ip_prefetch_ahead(to);
        __m256i pairs = _mm256_packus_epi32(gray_and_alpha_of_eight(from), gray_and_alpha_of_eight(from + 32));
        _mm256_storeu_si256((__m256i *)to, _mm256_permute4x64_epi64(pairs, 0xD8));
    }
    return x;
}
#endif

IP_SPECIALISED void convert_row(const uint8_t *restrict from, uint8_t *restrict to, int width, int channels) {
    int x = 0;
#ifdef __AVX2__
    x = channels == 3 ? convert_rgb_vectors(from, to, width) : convert_rgba_vectors(from, to, width);
#endif
    for (size_t i = (size_t)x; i < (size_t)width; i++) {
        const uint8_t *pixel = from + i * channels;
        to[i * (channels - 2)] = (uint8_t)ip_gray_of(pixel[0], pixel[1], pixel[2]);
        if (channels == 4)
            to[2 * i + 1] = pixel[3];
    }
}

void IP_VARIANT(ip_gray_rows)(const ip_task *task, int first, int end) {
    for (int y = first; y < end; y++) {
        if (task->source.shape.channels == 3)
            convert_row(ip_row(&task->source, y), ip_row(&task->target, y), task->source.shape.width, 3);
        else
            convert_row(ip_row(&task->source, y), ip_row(&task->target, y), task->source.shape.width, 4);
    }
}
