#include "erase/erase.h"

#include <string.h>

IP_SPECIALISED void fill_pixels(uint8_t *pixels, int count, uint32_t pixel, int channels) {
    for (int x = 0; x < count; x++)
        for (int c = 0; c < channels; c++)
            pixels[x * channels + c] = (uint8_t)(pixel >> 8 * c);
}

void IP_VARIANT(ip_erase_rows)(const ip_task *task, int first, int end) {
    const ip_erasure *erasure = task->constants;
    ip_rect area = erasure->area;
    int channels = task->target.shape.channels;
    for (int y = first; y < end; y++) {
        uint8_t *row =
            memcpy(ip_row(&task->target, y), ip_row(&task->source, y), (size_t)ip_row_bytes(task->target.shape));
        if (y >= area.y && y < area.y + area.height)
            IP_WITH_CHANNELS(channels, fill_pixels, row + area.x * channels, area.width, erasure->pixel);
    }
}
