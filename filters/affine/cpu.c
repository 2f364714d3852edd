#include "affine/warp.h"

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
            uint32_t word = ip_warped_word(&warp, list, &source, width, x, y, &cursor, method, channels);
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
