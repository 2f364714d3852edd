// The maps that change the number of channels, on 16-bit images.
#pragma once

#include "gray/gray.h"
#include "shared/channels/channels.h"
#include "shared/channels/drop_alpha.h"

IP_BEGIN_C

IP_SHARED ip_pixel ip_load_16(const ip_task *task, int x, int y, int channels) {
    const uint16_t *samples = ip_pixel_16(&task->source, x, y, channels);
    ip_pixel pixel = {samples[0], samples[channels < 3 ? 0 : 1], samples[channels < 3 ? 0 : 2],
                      ip_has_alpha(channels) ? samples[channels - 1] : (int)IP_WHITE_16};
    return pixel;
}

IP_SHARED void ip_store_16(const ip_task *task, int x, int y, ip_pixel pixel, int channels) {
    const int levels[] = {pixel.red, channels == 2 ? pixel.alpha : pixel.green, pixel.blue, pixel.alpha};
    for (int c = 0; c < channels; c++)
        ip_pixel_16(&task->target, x, y, channels)[c] = (uint16_t)levels[c];
}

IP_SHARED int ip_mixed_16(int top, int background, int share) {
    uint32_t behind = (uint32_t)ip_widened(background) * (uint32_t)(IP_WHITE_16 - share);
    return (int)(((uint32_t)top * (uint32_t)share + behind + IP_WHITE_16 / 2) / IP_WHITE_16);
}

IP_SHARED ip_pixel ip_flattened_16(ip_pixel pixel, const ip_pixel *background) {
    pixel.red = ip_mixed_16(pixel.red, background->red, pixel.alpha);
    pixel.green = ip_mixed_16(pixel.green, background->green, pixel.alpha);
    pixel.blue = ip_mixed_16(pixel.blue, background->blue, pixel.alpha);
    return pixel;
}

IP_SHARED void ip_flatten_16(const ip_task *task, int x, int y, int channels) {
    if (ip_has_alpha(channels))
        ip_store_16(task, x, y, ip_flattened_16(ip_load_16(task, x, y, channels), (const ip_pixel *)task->constants),
                    3);
}

IP_SHARED void ip_flatten_gray_16(const ip_task *task, int x, int y, int channels) {
    if (channels == 2)
        ip_store_16(task, x, y, ip_flattened_16(ip_load_16(task, x, y, channels), (const ip_pixel *)task->constants),
                    1);
}

IP_SHARED void ip_gray_to_rgb_16(const ip_task *task, int x, int y, int channels) {
    if (channels < 3)
        ip_store_16(task, x, y, ip_load_16(task, x, y, channels), channels + 2);
}

IP_SHARED void ip_drop_alpha_16(const ip_task *task, int x, int y, int channels) {
    if (ip_has_alpha(channels))
        ip_store_16(task, x, y, ip_load_16(task, x, y, channels), channels - 1);
}

IP_SHARED void ip_gray_16(const ip_task *task, int x, int y, int channels) {
    ip_pixel pixel = ip_load_16(task, x, y, channels);
    pixel.red = (int)ip_gray_of((uint32_t)pixel.red, (uint32_t)pixel.green, (uint32_t)pixel.blue);
    if (channels >= 3)
        ip_store_16(task, x, y, pixel, channels - 2);
}

IP_END_C
