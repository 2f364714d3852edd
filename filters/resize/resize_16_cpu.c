// The sums down the columns are transposed into a band, where a vector holds one sample of several rows. The pass along
// the rows then needs no shuffle, whatever its taps.
#include "resize/resize_16.h"
#include "shared/simd/floats.h"

enum { BAND = IP_VECTOR_WORDS, LINES = IP_RESIZE_16_LINES };

// A run of rows at a time, from end to end: the processor prefetches along that many, but not along all of a target's.
IP_SPECIALISED void add_run(const uint16_t *top, size_t stride, const float *weights, int taps, bool is_first,
                            size_t count, float *totals, float *losses, int channels) {
    for (size_t at = 0; at < count; at += IP_VECTOR_WORDS) {
        ip_floats run = {0}, total = {0}, lost = {0};
        for (int tap = 0; tap < taps; tap++)
            run += weights[tap] * ip_load_weighed(top + tap * stride + at, channels);
        if (!is_first) {
            total = ip_load_floats(totals + at);
            lost = ip_load_floats(losses + at);
        }
        IP_ADD_RUN(ip_floats, total, lost, run);
        ip_store(totals + at, (ip_vector)total);
        ip_store(losses + at, (ip_vector)lost);
    }
}

IP_SPECIALISED void sum_down(const ip_task *task, int y, float *line, float *losses, int channels) {
    const ip_resize_16 *resize = task->constants;
    const ip_taps_16 taps = ip_taps_16_of(resize, &resize->y, y);
    const int source_channels = task->source.shape.channels;
    const size_t count = (size_t)resize->columns.count * source_channels,
                 stride = task->source.stride / sizeof(uint16_t);
    for (int start = 0; start < taps.span.count; start += IP_RUN_TAPS) {
        const uint16_t *top =
            ip_pixel_16(&task->source, resize->columns.first, taps.span.first + start, source_channels);
        int run = ip_min(IP_RUN_TAPS, taps.span.count - start);
        float weights[IP_RUN_TAPS];
        for (int tap = 0; tap < run; tap++)
            weights[tap] = taps.weights[(start + tap) * taps.pitch];
        if (run == IP_RUN_TAPS)
            add_run(top, stride, weights, IP_RUN_TAPS, start == 0, count, line, losses, channels);
        else
            add_run(top, stride, weights, run, start == 0, count, line, losses, channels);
    }
}

IP_SPECIALISED void sum_along(const ip_task *task, const float *band, float *result, int channels) {
    const ip_resize_16 *resize = task->constants;
    for (int x = 0; x < task->target.shape.width; x++) {
        const ip_taps_16 taps = ip_taps_16_of(resize, &resize->x, x);
        const float *left = band + (size_t)(taps.span.first - resize->columns.first) * channels * BAND;
        ip_floats totals[IP_MAX_CHANNELS] = {0}, lost[IP_MAX_CHANNELS] = {0};
        for (int tap = 0; tap < taps.span.count;) {
            ip_floats runs[IP_MAX_CHANNELS] = {0};
            for (int end = ip_min(tap + IP_RUN_TAPS, taps.span.count); tap < end; tap++)
                for (int c = 0; c < channels; c++)
                    runs[c] +=
                        taps.weights[tap * taps.pitch] * ip_load_floats(left + ((size_t)tap * channels + c) * BAND);
            for (int c = 0; c < channels; c++)
                IP_ADD_RUN(ip_floats, totals[c], lost[c], runs[c]);
        }
        for (int c = 0; c < channels; c++)
            ip_store(result + ((size_t)x * channels + c) * BAND, (ip_vector)totals[c]);
    }
}

// Between four lines of `length` floats, `pitch` apart, and four neighbouring rows of a band.
IP_SPECIALISED void transpose(float *lines, size_t pitch, size_t length, float *band, bool into_band) {
    for (size_t at = 0; at < length; at += IP_VECTOR_WORDS) {
        uint8_t *lanes[IP_LANES];
        for (size_t lane = 0; lane < IP_LANES; lane++)
            lanes[lane] = (uint8_t *)(band + (at + lane * LINES) * BAND);
        ip_vector rows[LINES];
        for (size_t i = 0; i < LINES; i++)
            rows[i] = into_band ? ip_load(lines + i * pitch + at)
                                : ip_load_lanes((const uint8_t *const *)lanes, i * IP_VECTOR_BYTES);
        ip_transpose_words(rows);
        for (size_t i = 0; i < LINES; i++) {
            if (into_band)
                ip_store_lanes(lanes, i * IP_VECTOR_BYTES, rows[i]);
            else
                ip_store(lines + i * pitch + at, rows[i]);
        }
    }
}

void IP_VARIANT(ip_resize_16_rows)(const ip_task *task, int first, int end) {
    const ip_resize_16 *resize = task->constants;
    ip_shape shape = task->target.shape;
    size_t before = ip_resize_16_line(resize->columns.count, shape.channels);
    size_t after = ip_resize_16_line(shape.width, shape.channels), pitch = ip_max_size(before, after);
    float *lines = task->scratch, *losses = lines + LINES * pitch, *band = losses + pitch,
          *result = band + BAND * before;
    for (int top = first; top < end; top += BAND) {
        int rows = ip_min(BAND, end - top);
        // Rows that are not needed repeat others, since bytes that were lying around might be slow to compute with.
        for (int row = 0; row < BAND; row++) {
            float *line = lines + row % LINES * pitch;
            if (row < rows)
                IP_WITH_ALPHA_CHANNELS(shape.channels, sum_down, task, top + row, line, losses);
            else if (row < LINES)
                memcpy(line, lines, before * sizeof *line);
            if (row % LINES == LINES - 1)
                transpose(lines, pitch, before, band + row / LINES * LINES, true);
        }
        IP_WITH_CHANNELS(shape.channels, sum_along, task, band, result);
        for (int row = 0; row < rows; row++) {
            if (row % LINES == 0)
                transpose(lines, pitch, after, result + row, false);
            ip_store_weighted_row(ip_row_16(&task->target, top + row), lines + row % LINES * pitch, shape);
        }
    }
}

IP_DEFINE_ROWS_16(nearest)
