#include "histogram/histogram.h"

#include <string.h>

#ifdef __AVX512VBMI2__
#include "histogram/by_bits.h"
#endif

// Neighbouring samples count into separate tables, so that a run of equal values does not wait on one counter. The
// padding keeps one level's counters out of each other's way in the store buffer.
enum { MOST_TABLES = 8, TABLE_PITCH = IP_LEVELS + 8 };

IP_SPECIALISED void count_rows(const ip_task *task, int first, int end, int channels) {
    const int tables = channels == 3 ? 6 : MOST_TABLES;
    const int row_bytes = task->source.shape.width * channels;
    uint32_t counts[MOST_TABLES][TABLE_PITCH];
    memset(counts, 0, sizeof counts);
    for (int y = first; y < end; y++) {
        const uint8_t *samples = ip_row(&task->source, y);
        int x = 0;
        for (; x + tables <= row_bytes; x += tables) {
            __builtin_prefetch(samples + task->source.stride + x);
            for (int table = 0; table < tables; table++)
                counts[table][samples[x + table]]++;
        }
        for (; x < row_bytes; x++)
            counts[x % channels][samples[x]]++;
    }
    for (int table = 0; table < tables; table++)
        for (int level = 0; level < IP_LEVELS; level++)
            task->measurement[table % channels * IP_LEVELS + level] += counts[table][level];
}

void IP_VARIANT(ip_histogram_rows)(const ip_task *task, int first, int end) {
#ifdef __AVX512VBMI2__
    if (task->source.shape.channels == 1) {
        count_gray_by_bits(task, first, end);
        return;
    }
#endif
    int rows_within_32_bits = (1 << 30) / task->source.shape.width;
    for (int y = first; y < end; y += rows_within_32_bits)
        IP_WITH_CHANNELS(task->source.shape.channels, count_rows, task, y, ip_min(y + rows_within_32_bits, end));
}

IP_SPECIALISED void count_row_16(const uint16_t *samples, int width, uint64_t *counts, int channels) {
    for (int x = 0; x < width; x++)
        for (int c = 0; c < channels; c++)
            counts[c * IP_LEVELS_16 + samples[x * channels + c]]++;
}

void IP_VARIANT(ip_histogram_16_rows)(const ip_task *task, int first, int end) {
    ip_shape shape = task->source.shape;
    for (int y = first; y < end; y++)
        IP_WITH_CHANNELS(shape.channels, count_row_16, ip_row_16(&task->source, y), shape.width, task->measurement);
}
