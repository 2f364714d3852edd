#include "shared/index_map.h"

#include <string.h>

#ifdef __SSE2__
#include <immintrin.h>
#endif

static void fill_pixels(uint8_t *row, int first, int end, const uint8_t *fill, int channels) {
    if (end <= first)
        return;
    uint8_t *start = row + (size_t)first * channels;
    size_t size = (size_t)(end - first) * channels;
    memcpy(start, fill, (size_t)channels);
    for (size_t done = (size_t)channels; done < size; done *= 2)
        memcpy(start + done, start, ip_min_size(done, size - done));
}

// `last` is the source pixel for the first target pixel; the others lie to its left.
IP_SPECIALISED void copy_reversed(uint8_t *restrict to, const uint8_t *restrict last, int count, int channels) {
    int x = 0;
#ifdef __SSSE3__
    const int run = 16 / channels;
    uint8_t order[16];
    for (int i = 0; i < 16; i++)
        order[i] = (uint8_t)((run - 1 - i / channels) * channels + i % channels);
    const __m128i reverse = _mm_loadu_si128((const __m128i *)order);
    for (; (count - x) * channels >= 16; x += run) {
        __m128i pixels = _mm_loadu_si128((const __m128i *)(last - (ptrdiff_t)(x + run - 1) * channels));
        _mm_storeu_si128((__m128i *)(to + (size_t)x * channels), _mm_shuffle_epi8(pixels, reverse));
    }
#endif
    for (; x < count; x++)
        memcpy(to + (size_t)x * channels, last - (ptrdiff_t)x * channels, (size_t)channels);
}

// Where a rectangle of the target lies, and how its source moves for a step right or down in it.
typedef struct walk {
    uint8_t *to;
    const uint8_t *from;
    ptrdiff_t to_stride, right, down;
} walk;

IP_SPECIALISED walk moved(walk at, int x, int y, int channels) {
    at.to += y * at.to_stride + (ptrdiff_t)x * channels;
    at.from += x * at.right + y * at.down;
    return at;
}

IP_SPECIALISED void copy_pixel_by_pixel(walk at, int width, int height, int channels) {
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            memcpy(moved(at, x, y, channels).to, moved(at, x, y, channels).from, (size_t)channels);
}

#ifdef __SSE2__
IP_SPECIALISED __m128i interleave(__m128i a, __m128i b, bool high, int size) {
    if (size == 1)
        return high ? _mm_unpackhi_epi8(a, b) : _mm_unpacklo_epi8(a, b);
    if (size == 2)
        return high ? _mm_unpackhi_epi16(a, b) : _mm_unpacklo_epi16(a, b);
    return high ? _mm_unpackhi_epi32(a, b) : _mm_unpacklo_epi32(a, b);
}

// RGB pixels are widened to four bytes for the transposition.
IP_SPECIALISED __m128i load_pixels(const uint8_t *from, int channels) {
    __m128i pixels = _mm_loadu_si128((const __m128i *)from);
#ifdef __SSSE3__
    if (channels == 3)
        return _mm_shuffle_epi8(pixels, _mm_setr_epi8(0, 1, 2, 2, 3, 4, 5, 5, 6, 7, 8, 8, 9, 10, 11, 11));
#endif
    (void)channels;
    return pixels;
}

IP_SPECIALISED void store_pixels(uint8_t *to, __m128i pixels, int channels) {
#ifdef __SSSE3__
    if (channels == 3) {
        pixels = _mm_shuffle_epi8(pixels, _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0));
        _mm_storel_epi64((__m128i *)to, pixels);
        int last = _mm_extract_epi32(pixels, 2);
        memcpy(to + 8, &last, sizeof last);
        return;
    }
#endif
    (void)channels;
    _mm_storeu_si128((__m128i *)to, pixels);
}

// A square of one vector a row. Interleaving its upper and lower halves log2(side) times transposes it.
IP_SPECIALISED void transpose_square(walk at, int side, int channels) {
    __m128i rows[16], next[16];
    if (at.down < 0) {
        at = moved(at, 0, side - 1, channels);
        at.to_stride = -at.to_stride;
    }
#pragma GCC unroll 16
    for (int i = 0; i < side; i++)
        rows[i] = load_pixels(at.from + i * at.right, channels);
#pragma GCC unroll 4
    for (int round = 1; round < side; round *= 2) {
#pragma GCC unroll 16
        for (int i = 0; i < side; i++)
            next[i] = interleave(rows[i / 2], rows[i / 2 + side / 2], i % 2, 16 / side);
#pragma GCC unroll 16
        for (int i = 0; i < side; i++)
            rows[i] = next[i];
    }
#pragma GCC unroll 16
    for (int i = 0; i < side; i++)
        store_pixels(at.to + i * at.to_stride, rows[i], channels);
}
#endif

IP_SPECIALISED void copy_square(walk at, int side, int channels) {
#if defined(__SSSE3__)
    transpose_square(at, side, channels);
#elif defined(__SSE2__)
    if (channels == 3)
        copy_pixel_by_pixel(at, side, side, channels);
    else
        transpose_square(at, side, channels);
#else
    copy_pixel_by_pixel(at, side, side, channels);
#endif
}

// In bands of rows, so that the target lines in progress stay in the first-level cache.
IP_SPECIALISED void copy_transposed(walk at, int width, int height, int channels) {
    enum { BAND = 64, AHEAD = 32 };
    const int side = channels == 3 ? 4 : 16 / channels;
    int square_width = width - width % side, square_height = height - height % side;
    for (int top = 0; top < square_height; top += BAND) {
        int bottom = ip_min(top + BAND, square_height);
        for (int x = 0; x < square_width; x += side) {
            // The hardware does not prefetch down a column.
            for (int ahead = x + AHEAD; ahead < ip_min(x + AHEAD + side, width); ahead++)
                for (int line = 0; line <= channels; line++)
                    __builtin_prefetch(
                        moved(at, ahead, ip_min(top + line * BAND / channels, bottom - 1), channels).from);
            for (int y = top; y < bottom; y += side)
                copy_square(moved(at, x, y, channels), side, channels);
        }
    }
    if (square_width < width)
        copy_pixel_by_pixel(moved(at, square_width, 0, channels), width - square_width, square_height, channels);
    if (square_height < height)
        copy_pixel_by_pixel(moved(at, 0, square_height, channels), width, height - square_height, channels);
}

IP_SPECIALISED void copy_inside(const ip_task *task, int first, int end, int channels) {
    const ip_index_map *map = task->constants;
    int left = map->inside.x, width = map->inside.width;
    int source_x = map->origin_x + map->step_x * (map->transposed ? first : left);
    int source_y = map->origin_y + map->step_y * (map->transposed ? left : first);
    ptrdiff_t along_row = (ptrdiff_t)map->step_x * channels,
              along_column = map->step_y * (ptrdiff_t)task->source.stride;
    walk at = {.to = ip_row(&task->target, first) + (size_t)left * channels,
               .from = ip_row(&task->source, source_y) + (size_t)source_x * channels,
               .to_stride = (ptrdiff_t)task->target.stride,
               .right = map->transposed ? along_column : along_row,
               .down = map->transposed ? along_row : along_column};
    if (map->transposed) {
        copy_transposed(at, width, end - first, channels);
        return;
    }
    for (int y = 0; y < end - first; y++) {
        walk row = moved(at, 0, y, channels);
        if (map->step_x > 0)
            memcpy(row.to, row.from, (size_t)width * channels);
        else
            copy_reversed(row.to, row.from, width, channels);
    }
}

void IP_VARIANT(ip_index_map_rows)(const ip_task *task, int first, int end) {
    const ip_index_map *map = task->constants;
    ip_shape shape = task->target.shape;
    int top = ip_max(first, map->inside.y), bottom = ip_min(end, map->inside.y + map->inside.height);
    for (int y = first; y < end; y++) {
        bool shows_source = y >= top && y < bottom;
        uint8_t *row = ip_row(&task->target, y);
        fill_pixels(row, 0, shows_source ? map->inside.x : 0, map->fill, shape.channels);
        fill_pixels(row, shows_source ? map->inside.x + map->inside.width : 0, shape.width, map->fill, shape.channels);
    }
    if (top < bottom)
        IP_WITH_CHANNELS(shape.channels, copy_inside, task, top, bottom);
}
