#include "shared/channels.h"
#include "shared/pixel_vector.h"

static inline ip_vector flatten(ip_vector pixels, const void *background) {
    return ip_mix_pixels(pixels, *(const ip_vector *)background, ip_alpha_pairs(pixels));
}

void IP_VARIANT(ip_flatten_rows)(const ip_task *task, int first, int end) {
    ip_vector background = ip_splat(*(const int32_t *)task->constants);
    if (task->source.shape.channels == 4)
        ip_map_pixel_rows(task, first, end, 4, 3, flatten, &background);
    else if (task->target.shape.channels == 3)
        ip_map_pixel_rows(task, first, end, 2, 3, flatten, &background);
    else
        ip_map_pixel_rows(task, first, end, 2, 1, flatten, &background);
}

static inline ip_vector keep(ip_vector pixels, const void *settings) {
    (void)settings;
    return pixels;
}

void IP_VARIANT(ip_gray_to_rgb_rows)(const ip_task *task, int first, int end) {
    if (task->source.shape.channels == 1)
        ip_map_pixel_rows(task, first, end, 1, 3, keep, NULL);
    else
        ip_map_pixel_rows(task, first, end, 2, 4, keep, NULL);
}
