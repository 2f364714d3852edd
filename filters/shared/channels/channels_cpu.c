#include "shared/channels/channels.h"
#include "shared/pixel_rows.h"

// With 16-bit products, this is a third faster than what the compiler makes of the scalar function.
static inline ip_vector flatten(ip_vector pixels, const void *background) {
    return ip_mix_pixels(pixels, *(const ip_vector *)background, ip_alpha_pairs(pixels));
}

IP_SPECIALISED void flatten_rows(const ip_task *task, int first, int end, int source_channels, int target_channels) {
    ip_vector background = ip_splat((int32_t)ip_word_of_pixel(ip_flatten_constants_of(task)));
    ip_map_pixel_rows(task, first, end, source_channels, target_channels, flatten, &background);
}

void IP_VARIANT(ip_flatten_rows)(const ip_task *task, int first, int end) {
    if (task->source.shape.channels == 4)
        flatten_rows(task, first, end, 4, 3);
    else
        flatten_rows(task, first, end, 2, 3);
}

void IP_VARIANT(ip_flatten_gray_rows)(const ip_task *task, int first, int end) {
    flatten_rows(task, first, end, 2, 1);
}

IP_DEFINE_PIXEL_ROWS(gray_to_rgb)
