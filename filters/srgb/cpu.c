#include "shared/pixel_vector.h"
#include "srgb/srgb.h"

static inline ip_vector by_matrix(ip_vector pixels, const void *settings) {
    const ip_matrix_conversion *matrix = settings;
    for (int i = 0; i < IP_VECTOR_WORDS; i++)
        pixels[i] = (int32_t)ip_convert_by_matrix(matrix->rows, matrix->light, matrix->levels, (uint32_t)pixels[i]);
    return pixels;
}

static inline ip_vector by_grid(ip_vector pixels, const void *grid) {
    for (int i = 0; i < IP_VECTOR_WORDS; i++)
        pixels[i] = (int32_t)ip_convert_by_grid(grid, (uint32_t)pixels[i]);
    return pixels;
}

IP_SPECIALISED void convert_rows(const ip_task *task, int first, int end, ip_pixel_function *function,
                                 const void *settings) {
    if (task->source.shape.channels == 3)
        ip_map_pixel_rows(task, first, end, 3, 3, function, settings);
    else
        ip_map_pixel_rows(task, first, end, 4, 4, function, settings);
}

void IP_VARIANT(ip_srgb_matrix_rows)(const ip_task *task, int first, int end) {
    convert_rows(task, first, end, by_matrix, task->asset);
}

void IP_VARIANT(ip_srgb_grid_rows)(const ip_task *task, int first, int end) {
    convert_rows(task, first, end, by_grid, task->asset);
}
