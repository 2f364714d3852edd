#include "resize/resize.h"

#include <string.h>

IP_SPECIALISED void gather_row(const uint8_t *source, const int *columns, int width, uint8_t *target, int channels) {
    // Four bytes move faster than three, and the next pixel overwrites the fourth.
    size_t size = channels == 3 ? 4 : (size_t)channels;
#pragma GCC unroll 8
    for (int x = 0; x < width - 1; x++)
        memcpy(target + x * channels, source + columns[x] * channels, size);
    memcpy(target + (width - 1) * channels, source + columns[width - 1] * channels, (size_t)channels);
}

void IP_VARIANT(ip_nearest_rows)(const ip_task *task, int first, int end) {
    ip_shape shape = task->target.shape;
    const int *columns = task->constants, *rows = columns + shape.width;
    for (int y = first; y < end; y++) {
        const uint8_t *source = ip_row(&task->source, rows[y]);
        uint8_t *target = ip_row(&task->target, y);
        if (y > first && rows[y] == rows[y - 1])
            memcpy(target, ip_row(&task->target, y - 1), (size_t)ip_row_bytes(shape));
        else
            IP_WITH_CHANNELS(shape.channels, gather_row, source, columns, shape.width, target);
    }
}
