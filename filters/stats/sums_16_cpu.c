#include "stats/stats.h"

enum { PIECE_PIXELS = 1 << 16 };

IP_SPECIALISED void add_piece(const uint16_t *samples, int pixels, uint64_t *measurement, int channels) {
    for (int c = 0; c < channels; c++) {
        ip_level_sums sums = {0};
        for (int x = 0; x < pixels; x++)
            ip_add_level(&sums, samples[x * channels + c]);
        const uint64_t part[IP_STATS_WORDS] = {(uint64_t)pixels, sums.sum, sums.low_squares, sums.maximum,
                                               sums.inverted_minimum};
        uint64_t *words = measurement + c * IP_STATS_WORDS;
        for (int i = 0; i < IP_STATS_WORDS; i++)
            words[i] = ip_merged_stats_word(i, words[i], part[i]);
        measurement[IP_STATS_HIGH_SQUARES + c] += sums.high_squares;
    }
}

void IP_VARIANT(ip_stats_16_rows)(const ip_task *task, int first, int end) {
    ip_shape shape = task->source.shape;
    for (int y = first; y < end; y++)
        for (int x = 0; x < shape.width; x += PIECE_PIXELS)
            IP_WITH_CHANNELS(shape.channels, add_piece, ip_row_16(&task->source, y) + x * shape.channels,
                             ip_min(PIECE_PIXELS, shape.width - x), task->measurement);
}
