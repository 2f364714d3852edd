// The pass along the rows. Neighbouring pixels have different weights but the rows all have the same, so a band of rows
// is transposed: a vector then holds one sample of each row, and a weight is a broadcast.
#include "resize/sums.h"

enum { ROWS = IP_VECTOR_WORDS };

typedef struct band {
    // Row 4 * lane + i is at [i][lane]. A short band repeats its last row.
    const uint8_t *sources[4][IP_LANES];
    uint8_t *targets[4][IP_LANES];
    ip_vector *window; // for each IP_WORD_TAPS source pixels from `start` to `end`, a vector for each channel
    int start, end;
    int pitch, lines_a_column;
    size_t fetched; // bytes from the first row
} band;

// The pixels that 16 bytes hold, in whole groups.
IP_SPECIALISED int pixels_in_lane(int channels) {
    return IP_MAX_CHANNELS / channels * IP_GROUP_TAPS;
}

IP_SPECIALISED void fill_window(band *rows, int start, int end, int channels) {
    // A word for each group and channel. For pairs its samples are in the order 0 2 1 3: a mask or a shift then gives
    // one.
    uint8_t order[IP_LANE_BYTES];
#pragma GCC unroll 16
    for (int i = 0; i < IP_LANE_BYTES; i++) {
        int tap = IP_WORD_TAPS == 2 ? i % 2 * 2 + i % 4 / 2 : i % 4;
        order[i] = (uint8_t)((i / 4 / channels * 4 + tap) * channels + i / 4 % channels);
    }
    ip_vector picks = ip_repeat_lane(order), *next = rows->window;
    int step = pixels_in_lane(channels), x = start;
    for (; x < end; x += step, next += step / IP_WORD_TAPS * channels) {
        ip_vector words[4];
        for (int i = 0; i < 4; i++)
            words[i] = ip_pick_bytes(ip_load_lanes(rows->sources[i], (size_t)x * channels), picks);
        ip_transpose_words(words);
        for (int i = 0; i < step / IP_GROUP_TAPS * channels; i++) {
            if (IP_WORD_TAPS == 2) {
                ip_vector *pair = next + i / channels * 2 * channels + i % channels;
                pair[0] = words[i] & 0x00FF00FF;
                pair[channels] = (ip_vector)((ip_half_vector)words[i] >> 8);
            } else {
                next[i] = words[i];
            }
        }
    }
    rows->start = start;
    rows->end = x;
}

IP_SPECIALISED void filter_column(const band *rows, const ip_taps *taps, int channels, ip_vector *samples) {
    const ip_word_weights *weights = ip_weights_of(taps) + (unsigned)taps->lead / IP_WORD_TAPS;
    const ip_word_weights *last = ip_weights_of(taps) + (unsigned)(taps->lead + taps->count - 1) / IP_WORD_TAPS;
    const ip_vector *words = rows->window + (unsigned)(taps->first - rows->start) / IP_WORD_TAPS * channels;
    ip_sums sums[IP_MAX_CHANNELS];
    for (int c = 0; c < channels; c++)
        sums[c] = ip_start_sums();
    do {
        for (int c = 0; c < channels; c++)
            ip_add_taps(&sums[c], *words++, weights);
    } while (weights++ < last);
    for (int c = 0; c < channels; c++)
        samples[c] = ip_finish_sums(sums[c]);
}

// Transposes 16 samples of each row back.
IP_SPECIALISED void store_samples(const band *rows, const ip_vector *samples, size_t offset) {
    static const uint8_t by_row[] = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    ip_vector words[4];
    for (int i = 0; i < 4; i++)
        words[i] = ip_pick_bytes(ip_pack_bytes(samples + 4 * i), ip_repeat_lane(by_row));
    ip_transpose_words(words);
    for (int i = 0; i < 4; i++)
        ip_store_lanes(rows->targets[i], offset, words[i]);
}

// Makes `count` columns, whose taps the window holds. Meanwhile the next band arrives, a few lines with each column.
IP_SPECIALISED void filter_columns(band *rows, const ip_taps *taps, int count, int channels, ip_vector *samples) {
    for (int i = 0; i < count; i++, taps = (const ip_taps *)((const uint8_t *)taps + rows->pitch)) {
        for (int line = 0; line < rows->lines_a_column; line++, rows->fetched += IP_CACHE_LINE)
            ip_prefetch(rows->sources[0][0], rows->fetched);
        filter_column(rows, taps, channels, samples + i * channels);
    }
}

IP_SPECIALISED int end_of_taps(const ip_resize_pass *pass, int column) {
    return ip_taps_at(pass, column)->first + ip_taps_at(pass, column)->count;
}

IP_SPECIALISED void filter_band(const ip_task *task, int first, int end, int channels) {
    const ip_resize_pass *pass = task->constants;
    int width = task->target.shape.width, room = ip_resize_window(pass) - IP_LANE_BYTES;
    band rows = {.window = task->scratch, .pitch = pass->pitch, .fetched = ROWS * task->source.stride};
    rows.lines_a_column = 1 + (int)(pass->scale * (float)(channels * ROWS) / IP_CACHE_LINE);
    for (int i = 0; i < ROWS; i++) {
        int y = ip_min(first + i, end - 1);
        rows.sources[i % 4][i / 4] = ip_row(&task->source, y + pass->across);
        rows.targets[i % 4][i / 4] = ip_row(&task->target, y);
    }
    ip_vector samples[IP_LANE_BYTES * IP_MAX_CHANNELS] = {0};
    for (int left = 0; left < width; left += IP_LANE_BYTES) {
        int right = ip_min(left + IP_LANE_BYTES, width);
        for (int x = left, stop; x < right; x = stop) {
            if (end_of_taps(pass, x) > rows.end) {
                int start = ip_taps_at(pass, x)->first - ip_taps_at(pass, x)->lead;
                fill_window(&rows, start, ip_min(start + room, end_of_taps(pass, width - 1)), channels);
            }
            for (stop = right; end_of_taps(pass, stop - 1) > rows.end;)
                stop--;
            filter_columns(&rows, ip_taps_at(pass, x), stop - x, channels, samples + (x - left) * channels);
        }
        for (int i = 0; i < (right - left) * channels; i += IP_LANE_BYTES)
            store_samples(&rows, samples + i, (size_t)left * channels + i);
    }
}

IP_SPECIALISED bool has_one_alpha(const uint8_t *row, int width, int channels) {
    uint32_t differences = 0;
    for (int x = 0; x < width; x++) {
        uint32_t pixel = 0;
        memcpy(&pixel, row + x * channels, (size_t)channels);
        differences |= pixel >> 8 * (channels - 1) ^ row[channels - 1];
    }
    return !differences;
}

// Goes back over the pixels whose taps differ in alpha.
IP_SPECIALISED void weigh_row(const ip_task *task, int y, int channels) {
    const ip_resize_pass *pass = task->constants;
    const uint8_t *source = ip_row(&task->source, y + pass->across), *alphas = source + channels - 1;
    if (has_one_alpha(source, task->source.shape.width, channels))
        return;
    int seen = ip_taps_at(pass, 0)->first + 1, last_change = 0;
    for (int x = 0; x < task->target.shape.width; x++) {
        const ip_taps *taps = ip_taps_at(pass, x);
        for (; seen < taps->first + taps->count; seen++)
            last_change = alphas[seen * channels] != alphas[(seen - 1) * channels] ? seen : last_change;
        if (last_change > taps->first)
            ip_weigh_by_alpha(taps, source + taps->first * channels, (size_t)channels, channels,
                              ip_row(&task->target, y) + x * channels);
    }
}

IP_SPECIALISED void filter_rows(const ip_task *task, int first, int end, int channels) {
    for (int top = first; top < end; top += ROWS) {
        int bottom = ip_min(top + ROWS, end);
        filter_band(task, top, bottom, channels);
        for (int y = top; y < bottom && ip_has_alpha(channels); y++)
            weigh_row(task, y, channels);
    }
}

static void filter_row_plainly(const ip_task *task, int y) {
    const ip_resize_pass *pass = task->constants;
    int channels = task->source.shape.channels;
    for (int x = 0; x < task->target.shape.width; x++) {
        const ip_taps *taps = ip_taps_at(pass, x);
        ip_resize_pixel(taps, ip_row(&task->source, y + pass->across) + taps->first * channels, (size_t)channels,
                        channels, ip_row(&task->target, y) + x * channels);
    }
}

void IP_VARIANT(ip_resize_width_rows)(const ip_task *task, int first, int end) {
    if (((const ip_resize_pass *)task->constants)->most_taps > IP_RESIZE_MOST_WINDOW_TAPS)
        for (int y = first; y < end; y++)
            filter_row_plainly(task, y);
    else
        IP_WITH_CHANNELS(task->source.shape.channels, filter_rows, task, first, end);
}
