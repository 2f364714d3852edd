#include "affine/warp.h"

#include <string.h>

// A lane for each channel.
typedef int pixel_ints __attribute__((vector_size(16)));
typedef double pixel_doubles __attribute__((vector_size(32)));

IP_SPECIALISED pixel_ints premultiplied(const uint8_t *pixel, int channels) {
    int word;
    memcpy(&word, pixel, sizeof word);
    pixel_ints samples = (pixel_ints){word, word, word, word} >> (pixel_ints){0, 8, 16, 24} & 255;
    if (channels == 3)
        return samples;
    pixel_ints products = samples * (pixel_ints){samples[3], samples[3], samples[3], 255} + 128;
    return (products + (products >> 8)) >> 8;
}

// As ip_interpolated_word, for all channels of a colour pixel at once.
IP_SPECIALISED uint32_t interpolated_color(const ip_warp_taps *taps, int count, int channels) {
    pixel_doubles across[4];
    for (int i = 0; i < count; i++) {
        pixel_doubles samples[4];
        for (int k = 0; k < count; k++) {
            pixel_ints pixel = premultiplied(taps->rows[i] + taps->offsets[k], channels);
            samples[k] = (pixel_doubles){pixel[0], pixel[1], pixel[2], pixel[3]};
        }
        across[i] =
            count == 2 ? IP_LINE_THROUGH(samples, taps->fraction.x) : IP_CUBIC_THROUGH(samples, taps->fraction.x);
    }
    pixel_ints levels = __builtin_convertvector(count == 2 ? IP_LINE_THROUGH(across, taps->fraction.y)
                                                           : IP_CUBIC_THROUGH(across, taps->fraction.y),
                                                pixel_ints);
    uint32_t word = 0;
    for (int c = 0; c < channels; c++)
        word |= (uint32_t)ip_clamp(levels[c], 0, 255) << 8 * c;
    return word;
}

IP_SPECIALISED uint32_t resampled_color(const ip_warp *warp, const ip_image *source, int x, int y, int count,
                                        int channels) {
    ip_warp_taps taps;
    bool inside = ip_find_warp_taps(warp, source, x, y, count, channels, &taps);
    return ip_unpremultiplied_word(inside ? interpolated_color(&taps, count, channels) : warp->fill, channels);
}

IP_SPECIALISED void warp_rows(const ip_task *task, int first, int end, ip_warp_method method, int channels) {
    // Copies, which the stores of bytes cannot alias.
    const ip_warp warp = *(const ip_warp *)task->constants;
    const ip_image source = task->source;
    const void *list = (const ip_warp *)task->constants + 1;
    int width = task->target.shape.width;
    for (int y = first; y < end; y++) {
        uint8_t *row = ip_row(&task->target, y);
        ip_point cursor = ip_warp_row_start(list, y, method);
        for (int x = 0; x < width; x++) {
            uint32_t word = method >= IP_WARP_BILINEAR && channels >= 3
                                ? resampled_color(&warp, &source, x, y, method == IP_WARP_BILINEAR ? 2 : 4, channels)
                                : ip_warped_word(&warp, list, &source, width, x, y, &cursor, method, channels);
            for (int c = 0; c < channels; c++)
                row[x * channels + c] = (uint8_t)(word >> 8 * c);
        }
    }
}

__attribute__((flatten)) void IP_VARIANT(ip_warp_rows)(const ip_task *task, int first, int end) {
    int channels = task->source.shape.channels;
    switch (((const ip_warp *)task->constants)->method) {
    case IP_WARP_LISTED:
        IP_WITH_CHANNELS(channels, warp_rows, task, first, end, IP_WARP_LISTED);
        break;
    case IP_WARP_FIXED:
        IP_WITH_CHANNELS(channels, warp_rows, task, first, end, IP_WARP_FIXED);
        break;
    case IP_WARP_STEPPED:
        IP_WITH_CHANNELS(channels, warp_rows, task, first, end, IP_WARP_STEPPED);
        break;
    case IP_WARP_BILINEAR:
        IP_WITH_CHANNELS(channels, warp_rows, task, first, end, IP_WARP_BILINEAR);
        break;
    case IP_WARP_BICUBIC:
        IP_WITH_CHANNELS(channels, warp_rows, task, first, end, IP_WARP_BICUBIC);
        break;
    }
}
