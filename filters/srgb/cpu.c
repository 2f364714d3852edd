// Gathers are no faster than single loads on most processors. So a vector holds one pixel's three sums here, and a
// table holds each level's products with a column of the matrix.
#include "srgb/srgb.h"

#ifdef __AVX512VBMI__
#include "srgb/by_bytes.h"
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

// The passes stay apart, so that the second is vectorised across pixels.
IP_SPECIALISED void convert_run(const sums (*products)[IP_CURVE_LEVELS], const uint8_t *levels, const uint8_t *source,
                                uint8_t *target, int count, int channels) {
    uint16_t lights[RUN * 4];
    signed_sums totals[RUN];
#pragma GCC unroll 4
    for (int x = 0; x < count; x++) {
        const uint8_t *pixel = source + x * channels;
        totals[x] = (signed_sums)(products[0][pixel[0]] + products[1][pixel[1]] + products[2][pixel[2]]);
    }
    for (int i = 0; i < count * 4; i++)
        lights[i] = (uint16_t)ip_clamp(((const int32_t *)totals)[i] >> IP_LIGHT_BITS, 0, IP_FULL_LIGHT);
#pragma GCC unroll 4
    for (int x = 0; x < count; x++) {
        for (int c = 0; c < channels; c++) {
            target[x * channels + c] = c < 3 ? levels[lights[4 * x + c]] : source[x * channels + c];
            __asm__("" ::: "memory"); // single stores cost less than gathering the bytes into a vector
        }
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
        for (; x + RUN <= width; x += RUN)
            convert_run(products, matrix->levels, source + x * channels, target + x * channels, RUN, channels);
        convert_run(products, matrix->levels, source + x * channels, target + x * channels, width - x, channels);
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
