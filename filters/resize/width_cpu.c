// The pass along the rows. Neighbouring pixels have different weights but the rows all have the same, so a band of rows
// is transposed: a vector then holds one sample of each row, and a weight is a broadcast.
#include "resize/sums.h"

enum { ROWS = IP_VECTOR_WORDS, TAP_BITS = 32 / IP_WORD_TAPS };

typedef struct band {
    // Row 4 * lane + i is at [i][lane]. A short band repeats its last row.
    const uint8_t *sources[4][IP_LANES];
    uint8_t *targets[4][IP_LANES];
    ip_vector *window; // for each IP_WORD_TAPS source pixels from `start` to `end`, a vector for each channel
    int start, end;
    // The same for the two bytes of each colour times its alpha. They are made only where alpha changes.
    ip_vector *products;
    bool is_translucent;
    size_t pitch;
    int lines_a_column;
    size_t fetched; // bytes from the first row
} band;

// The pixels that 16 bytes hold, in whole groups.
IP_SPECIALISED int pixels_in_lane(int channels) {
    return IP_MAX_CHANNELS / channels * IP_GROUP_TAPS;
}

// Tap `index` of each word, as all of its taps.
IP_SPECIALISED ip_vector repeat_tap(ip_vector words, unsigned index) {
    ip_unsigned_vector tap = (ip_unsigned_vector)words >> (index * TAP_BITS) & 255;
    for (int bits = TAP_BITS; bits < 32; bits *= 2)
        tap |= tap << bits;
    return (ip_vector)tap;
}

IP_SPECIALISED void make_products(band *rows, int channels) {
    const ip_vector *end = rows->window + (rows->end - rows->start) / IP_WORD_TAPS * channels;
    ip_vector first_alphas = repeat_tap(rows->window[channels - 1], 0), changes = {0}, *next = rows->products;
    for (const ip_vector *words = rows->window; words < end; words += channels)
        changes |= words[channels - 1] ^ first_alphas;
    rows->is_translucent = ip_any_bit(changes);
    for (const ip_vector *words = rows->window; words < end && rows->is_translucent; words += channels) {
        ip_half_vector alphas = (ip_half_vector)words[channels - 1];
        for (int c = 0; c < channels - 1; c++) {
            ip_half_vector colors = (ip_half_vector)words[c], even = (colors & 255) * (alphas & 255), odd = {0};
            if (IP_WORD_TAPS > 2)
                odd = (colors >> 8) * (alphas >> 8);
            *next++ = (ip_vector)((even & 255) | odd << 8);
            *next++ = (ip_vector)(even >> 8 | (odd & 0xFF00));
        }
    }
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
    if (ip_has_alpha(channels))
        make_products(rows, channels);
}

// Where a column's taps are in the window, counted in words.
IP_SPECIALISED unsigned word_of_tap(const band *rows, const ip_taps *taps, int tap) {
    return (unsigned)(taps->first + tap - rows->start) / IP_WORD_TAPS;
}

// Sums `count` of the `planes` that are interleaved at `window`.
IP_SPECIALISED void sum_planes(const band *rows, const ip_taps *taps, const ip_vector *window, int planes, int count,
                               ip_sums *sums) {
    const ip_word_weights *weights = ip_weights_of(taps) + (unsigned)taps->lead / IP_WORD_TAPS;
    const ip_word_weights *last = ip_weights_of(taps) + (unsigned)(taps->lead + taps->count - 1) / IP_WORD_TAPS;
    const ip_vector *words = window + word_of_tap(rows, taps, 0) * planes;
    for (int i = 0; i < count; i++)
        sums[i] = ip_start_sums();
    do {
#pragma GCC unroll 6
        for (int i = 0; i < count; i++)
            ip_add_taps(&sums[i], words[i], weights);
        words += planes;
    } while (weights++ < last);
}

// The rows in which a column's taps differ in alpha.
IP_SPECIALISED ip_vector alpha_varies(const band *rows, const ip_taps *taps, int channels) {
    const ip_vector *alphas = rows->window + word_of_tap(rows, taps, 0) * channels + channels - 1;
    const ip_vector *last = rows->window + word_of_tap(rows, taps, taps->count - 1) * channels + channels - 1;
    unsigned before = (unsigned)taps->lead % IP_WORD_TAPS, after = -(unsigned)(taps->lead + taps->count) % IP_WORD_TAPS;
    ip_vector first = repeat_tap(*alphas, before), changes = {0},
              within = ip_splat((int32_t)(~0U << before * TAP_BITS));
    for (; alphas < last; alphas += channels, within = ip_splat(-1))
        changes |= (*alphas ^ first) & within;
    return (changes | ((*last ^ first) & within & (int32_t)(~0U >> after * TAP_BITS))) != 0;
}

IP_SPECIALISED void weigh_by_alpha(const band *rows, const ip_taps *taps, ip_vector alpha_sums, int channels,
                                   ip_vector *samples) {
    ip_vector varies = alpha_varies(rows, taps, channels);
    if (!ip_any_bit(varies))
        return;
    // As many colours at a time as the registers hold.
    const int colors = channels - 1, together = IP_VECTOR_BYTES == 64 ? colors : 1;
    for (int first = 0; first < colors; first += together) {
        ip_sums sums[2 * (IP_MAX_CHANNELS - 1)];
        sum_planes(rows, taps, rows->products + 2 * first, 2 * colors, 2 * together, sums);
#pragma GCC unroll 3
        for (int c = 0; c < together; c++)
            samples[first + c] = ip_weighted_colors(ip_whole_sums(sums[2 * c + 1]), ip_whole_sums(sums[2 * c]),
                                                    alpha_sums, varies, samples[first + c]);
    }
}

IP_SPECIALISED void filter_column(const band *rows, const ip_taps *taps, int channels, ip_vector *samples) {
    ip_sums sums[IP_MAX_CHANNELS];
    sum_planes(rows, taps, rows->window, channels, channels, sums);
    for (int c = 0; c < channels; c++)
        samples[c] = ip_finish_sums(sums[c]);
    if (ip_has_alpha(channels) && rows->is_translucent)
        weigh_by_alpha(rows, taps, ip_whole_sums(sums[channels - 1]), channels, samples);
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

IP_SPECIALISED int end_of_taps(const ip_tap_table *table, int column) {
    return ip_taps_at(table, column)->first + ip_taps_at(table, column)->count;
}

IP_SPECIALISED void filter_band(const ip_task *task, const ip_tap_table *table, int first, int end, int channels) {
    const ip_resize_pass *pass = task->constants;
    int width = task->target.shape.width, room = ip_resize_window(pass) - IP_LANE_BYTES;
    band rows = {.window = task->scratch, .pitch = table->pitch, .fetched = ROWS * task->source.stride};
    rows.products = rows.window + ip_resize_window(pass) / IP_WORD_TAPS * channels;
    rows.lines_a_column = 1 + (int)(pass->scale * channels * ROWS / IP_CACHE_LINE);
    for (int i = 0; i < ROWS; i++) {
        int y = ip_min(first + i, end - 1);
        rows.sources[i % 4][i / 4] = ip_row(&task->source, y + pass->across);
        rows.targets[i % 4][i / 4] = ip_row(&task->target, y);
    }
    ip_vector samples[IP_LANE_BYTES * IP_MAX_CHANNELS] = {0};
    for (int left = 0; left < width; left += IP_LANE_BYTES) {
        int right = ip_min(left + IP_LANE_BYTES, width);
        for (int x = left, stop; x < right; x = stop) {
            if (end_of_taps(table, x) > rows.end) {
                int start = ip_taps_at(table, x)->first - ip_taps_at(table, x)->lead;
                fill_window(&rows, start, ip_min(start + room, end_of_taps(table, width - 1)), channels);
            }
            for (stop = right; end_of_taps(table, stop - 1) > rows.end;)
                stop--;
            filter_columns(&rows, ip_taps_at(table, x), stop - x, channels, samples + (x - left) * channels);
        }
        for (int i = 0; i < (right - left) * channels; i += IP_LANE_BYTES)
            store_samples(&rows, samples + i, (size_t)left * channels + i);
    }
}

IP_SPECIALISED void filter_rows(const ip_task *task, const ip_tap_table *table, int first, int end, int channels) {
    for (int top = first; top < end; top += ROWS)
        filter_band(task, table, top, ip_min(top + ROWS, end), channels);
}

// Tap by tap, for a pass whose taps the window has no room for.
static void filter_pixel(const ip_taps *taps, const uint8_t *source, int channels, uint8_t *pixel) {
    int sums[IP_MAX_CHANNELS] = {0}, last = channels - 1;
    int64_t color_sums[IP_MAX_CHANNELS] = {0};
    bool varies = false;
    for (int tap = 0; tap < taps->count; tap++) {
        const uint8_t *samples = source + (size_t)tap * (size_t)channels;
        int weight = ip_get_weight(ip_weights_of(taps), (unsigned)(taps->lead + tap));
        varies |= samples[last] != source[last];
        for (int c = 0; c < channels; c++) {
            sums[c] += weight * samples[c];
            color_sums[c] += (int64_t)weight * samples[last] * samples[c];
        }
    }
    for (int c = 0; c < channels; c++) {
        int level = ip_clamp((sums[c] + IP_WEIGHT_HALF) >> IP_WEIGHT_BITS, 0, 255);
        bool weighs = ip_has_alpha(channels) && c < last && varies;
        pixel[c] = (uint8_t)(weighs ? ip_weighted_color(color_sums[c], sums[last], level) : level);
    }
}

static void filter_row_plainly(const ip_task *task, const ip_tap_table *table, int y) {
    const ip_resize_pass *pass = task->constants;
    int channels = task->source.shape.channels;
    for (int x = 0; x < task->target.shape.width; x++) {
        const ip_taps *taps = ip_taps_at(table, x);
        filter_pixel(taps, ip_row(&task->source, y + pass->across) + taps->first * channels, channels,
                     ip_row(&task->target, y) + x * channels);
    }
}

void IP_VARIANT(ip_resize_width_rows)(const ip_task *task, int first, int end) {
    const ip_tap_table *table = IP_VARIANT(ip_tap_table_of)(task->constants, true);
    if (((const ip_resize_pass *)task->constants)->most_taps > IP_RESIZE_MOST_WINDOW_TAPS)
        for (int y = first; y < end; y++)
            filter_row_plainly(task, table, y);
    else
        IP_WITH_CHANNELS(task->source.shape.channels, filter_rows, task, table, first, end);
}
