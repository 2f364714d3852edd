#include "resize/resize.h"
#include "shared/simd/vector.h"

// The next source row is `ahead` bytes further, where no hardware would look for it.
IP_SPECIALISED void gather_row(const uint8_t *source, size_t ahead, const int *columns, int width, uint8_t *target,
                               int channels) {
    // Four bytes move faster than three, and the next pixel overwrites the fourth.
    const size_t size = channels == 3 ? 4 : (size_t)channels;
    const int run = 16 / (int)size;
    int x = 0;
    for (; x + run < width; x += run) {
        ip_prefetch(source + columns[x] * channels, ahead);
#pragma GCC unroll 16
        for (int i = x; i < x + run; i++)
            memcpy(target + i * channels, source + columns[i] * channels, size);
    }
    for (; x < width; x++)
        memcpy(target + x * channels, source + columns[x] * channels, (size_t)channels);
}

void IP_VARIANT(ip_nearest_rows)(const ip_task *task, int first, int end) {
    ip_shape shape = task->target.shape;
    const int *columns = task->constants, *rows = columns + shape.width;
    for (int y = first; y < end; y++) {
        const uint8_t *source = ip_row(&task->source, rows[y]);
        uint8_t *target = ip_row(&task->target, y);
        size_t ahead = (size_t)ip_max(rows[ip_min(y + 1, shape.height - 1)] - rows[y], 1) * task->source.stride;
        if (y > first && rows[y] == rows[y - 1])
            memcpy(target, ip_row(&task->target, y - 1), (size_t)ip_row_bytes(shape));
        else
            IP_WITH_CHANNELS(shape.channels, gather_row, source, ahead, columns, shape.width, target);
    }
}
