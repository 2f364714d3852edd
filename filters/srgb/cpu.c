// Gathers are no faster than single loads on most processors. So a vector holds one pixel's three sums here, and a
// table holds each level's products with a column of the matrix.
#include "srgb/srgb.h"

#ifdef __AVX512VBMI__
#include "srgb/by_bytes.h"
#endif

#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

typedef uint32_t sums __attribute__((vector_size(16)));
typedef int32_t signed_sums __attribute__((vector_size(16)));

enum { RUN = 64 }; // pixels that go through each pass together

static void fill_products(const ip_matrix_conversion *matrix, sums (*products)[IP_CURVE_LEVELS]) {
    const int32_t(*rows)[4] = matrix->rows;
    for (int c = 0; c < 3; c++) {
        sums column = (sums)(signed_sums){rows[0][c], rows[1][c], rows[2][c]};
        sums offsets = c == 0 ? (sums)(signed_sums){rows[0][3], rows[1][3], rows[2][3]} : (sums){0};
        for (int level = 0; level < IP_CURVE_LEVELS; level++)
            products[c][level] = column * (uint32_t)matrix->light[c][level] + offsets;
    }
}

// Each pixel's three clipped lights, in 16 bits each.
static inline void store_lights(uint64_t *pair, const signed_sums *totals) {
#ifdef __SSE2__
    __m128i lights = _mm_packs_epi32((__m128i)(totals[0] >> IP_LIGHT_BITS), (__m128i)(totals[1] >> IP_LIGHT_BITS));
    lights = _mm_min_epi16(_mm_max_epi16(lights, _mm_setzero_si128()), _mm_set1_epi16(IP_FULL_LIGHT));
    memcpy(pair, &lights, sizeof lights);
#else
    uint16_t lights[8];
    for (int i = 0; i < 8; i++)
        lights[i] = (uint16_t)ip_clamp(totals[i / 4][i % 4] >> IP_LIGHT_BITS, 0, IP_FULL_LIGHT);
    memcpy(pair, lights, sizeof lights);
#endif
}

// Stores `stored` bytes for each pixel: a whole word is cheaper, where the next pixel will overwrite the rest.
IP_SPECIALISED void convert_run(const sums (*products)[IP_CURVE_LEVELS], const uint8_t *levels, const uint8_t *source,
                                uint8_t *target, int count, size_t stored, int channels) {
    uint64_t lights[RUN];
    for (int x = 0; x < count; x += 2) {
        signed_sums totals[2];
        for (int i = 0; i < 2; i++) {
            const uint8_t *pixel = source + (x + i) * channels;
            totals[i] = (signed_sums)(products[0][pixel[0]] + products[1][pixel[1]] + products[2][pixel[2]]);
        }
        store_lights(lights + x, totals);
    }
#pragma GCC unroll 4
    for (int x = 0; x < count; x++) {
        uint32_t pixel = levels[(uint16_t)lights[x]] | (uint32_t)levels[(uint32_t)lights[x] >> 16] << 8 |
                         (uint32_t)levels[lights[x] >> 32] << 16 |
                         (channels == 4 ? (uint32_t)source[4 * x + 3] << 24 : 0);
        memcpy(target + x * channels, &pixel, stored);
    }
}

IP_SPECIALISED void convert_by_products(const ip_task *task, int first, int end, int channels) {
    const ip_matrix_conversion *matrix = task->asset;
    sums products[3][IP_CURVE_LEVELS];
    fill_products(matrix, products);
    int width = task->source.shape.width;
    for (int y = first; y < end; y++) {
        const uint8_t *source = ip_row(&task->source, y);
        uint8_t *target = ip_row(&task->target, y);
        int x = 0;
        for (; x + RUN < width; x += RUN)
            convert_run(products, matrix->levels, source + x * channels, target + x * channels, RUN, 4, channels);
        convert_run(products, matrix->levels, source + x * channels, target + x * channels, width - x, (size_t)channels,
                    channels);
    }
}

void IP_VARIANT(ip_srgb_matrix_rows)(const ip_task *task, int first, int end) {
#ifdef __AVX512VBMI__
    if (((const ip_matrix_asset *)task->asset)->bytes.usable) {
        if (task->source.shape.channels == 3)
            convert_by_bytes(task, first, end, 3);
        else
            convert_by_bytes(task, first, end, 4);
        return;
    }
#endif
    if (task->source.shape.channels == 3)
        convert_by_products(task, first, end, 3);
    else
        convert_by_products(task, first, end, 4);
}

typedef uint16_t node_values __attribute__((vector_size(8)));

// ip_convert_by_grid, with the three colours side by side.
static inline sums interpolate(const ip_grid_conversion *grid, uint32_t pixel) {
    ip_tetrahedron around = ip_tetrahedron_of(grid, pixel);
    sums values[4], rest = (sums){0} + IP_GRID_ROUNDING;
    for (int i = 0; i < 4; i++)
        values[i] = __builtin_convertvector((node_values)ip_grid_nodes(grid)[around.corners[i]], sums);
    for (int i = 0; i < 3; i++)
        rest += (values[i + 1] - values[i]) * around.weights[i];
    return IP_GRID_LEVEL(values[0], rest, (sums)((signed_sums)rest >> 16));
}

void IP_VARIANT(ip_srgb_grid_rows)(const ip_task *task, int first, int end) {
    int width = task->source.shape.width, channels = task->source.shape.channels;
    for (int y = first; y < end; y++) {
        const uint8_t *source = ip_row(&task->source, y);
        uint8_t *target = ip_row(&task->target, y);
        for (int x = 0; x < width; x++, source += channels, target += channels) {
            sums levels = interpolate(task->asset, (uint32_t)(source[0] | source[1] << 8 | source[2] << 16));
            target[channels - 1] = source[channels - 1];
            for (int c = 0; c < 3; c++)
                target[c] = (uint8_t)levels[c];
        }
    }
}
