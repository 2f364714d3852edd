#include "sharpness/sharpness.h"

#include <string.h>

IP_SPECIALISED void mix_row(const uint8_t *restrict above, const uint8_t *restrict middle,
                            const uint8_t *restrict below, int count, float factor, uint8_t *restrict target,
                            int channels) {
    for (ptrdiff_t at = channels; at < count - channels; at++) {
        int sum = IP_SMOOTH_EXTRA * middle[at];
        for (ptrdiff_t tap = at - channels; tap <= at + channels; tap += channels)
            sum += above[tap] + middle[tap] + below[tap];
        target[at] = (uint8_t)ip_sharpness_sample(middle[at], (uint16_t)sum, factor);
    }
    for (int at = channels - 1; ip_has_alpha(channels) && at < count; at += channels)
        target[at] = middle[at];
    memcpy(target, middle, (size_t)channels);
    memcpy(target + count - channels, middle + count - channels, (size_t)channels);
}

void IP_VARIANT(ip_sharpness_rows)(const ip_task *task, int first, int end) {
    const ip_image *source = &task->source;
    float factor = ((const ip_sharpness *)task->constants)->factor;
    int count = ip_row_bytes(source->shape);
    for (int y = first; y < end; y++) {
        uint8_t *target = ip_row(&task->target, y);
        if (y == 0 || y == source->shape.height - 1)
            memcpy(target, ip_row(source, y), (size_t)count);
        else
            IP_WITH_CHANNELS(source->shape.channels, mix_row, ip_row(source, y - 1), ip_row(source, y),
                             ip_row(source, y + 1), count, factor, target);
    }
}
