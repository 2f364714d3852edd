#include "deskew/shear.h"

#include <string.h>

static void fill_beside(const ip_task *task, bool right, int y, uint8_t *pixels, int count) {
    int channels = task->source.shape.channels;
    for (int c = 0; count > 0 && c < channels; c++) {
        uint8_t tone = ip_tone_beside(task->constants, &task->source, right, y, c);
        if (channels == 1)
            memset(pixels, tone, (size_t)count);
        for (int x = 0; channels > 1 && x < count; x++)
            pixels[x * channels + c] = tone;
    }
}

// With the padding, which spares the loops their tails.
static int padded_count(const ip_task *task) {
    return (int)ip_padded_stride(task->target.shape);
}

static void filter_row(const uint8_t *line, ptrdiff_t step, ip_shear_taps taps, uint8_t *restrict target, int count) {
    for (int at = 0; at < count; at++)
        target[at] =
            ip_shear_level((int16_t)(taps.weights[0] * line[at] + taps.weights[1] * line[at + step] +
                                     taps.weights[2] * line[at + 2 * step] + taps.weights[3] * line[at + 3 * step]));
}

void IP_VARIANT(ip_slide_rows)(const ip_task *task, int first, int end) {
    ptrdiff_t channels = task->source.shape.channels;
    int length = task->target.shape.width + 3;
    uint8_t *line = task->scratch;
    for (int y = first; y < end; y++) {
        ip_shear_taps taps = ip_shear_taps_at(task->constants, y);
        int left = ip_clamp(-taps.first, 0, length), right = ip_clamp(task->source.shape.width - taps.first, 0, length);
        const uint8_t *inside = ip_row(&task->source, y) + (right > left ? left + taps.first : 0) * channels;
        if (right - left < length) {
            fill_beside(task, false, y, line, left);
            memcpy(line + left * channels, inside, (size_t)((right - left) * channels));
            fill_beside(task, true, y, line + right * channels, length - right);
        }
        filter_row(right - left < length ? line : inside, channels, taps, ip_row(&task->target, y), padded_count(task));
    }
}

// Neighbouring columns that slide by the same whole number of rows.
typedef struct run {
    int end; // in samples
    int first_row;
} run;

typedef struct columns {
    uint8_t *lines;    // a ring of four, which hold each column's taps
    uint8_t *tones[2]; // over and under the source
    int16_t *weights;  // four lines
    run *runs;
    int run_count;
    size_t length;
} columns;

static columns lay_out_columns(const ip_task *task) {
    size_t length = ip_shear_line_length(task->target.shape);
    uint8_t *room = task->scratch;
    columns made = {room,
                    {room + 4 * length, room + 5 * length},
                    (int16_t *)(void *)(room + 6 * length),
                    (run *)(void *)(room + 14 * length),
                    0,
                    length};
    ip_shape shape = task->source.shape;
    for (int x = 0; x < shape.width; x++) {
        ip_shear_taps taps = ip_shear_taps_at(task->constants, x);
        made.run_count += x == 0 || made.runs[made.run_count - 1].first_row != taps.first;
        made.runs[made.run_count - 1] = (run){(x + 1) * shape.channels, taps.first};
        for (int at = x * shape.channels; at < (x + 1) * shape.channels; at++)
            for (int i = 0; i < 4; i++)
                made.weights[i * length + at] = taps.weights[i];
    }
    return made;
}

// Only where rows [first, end) of taps leave the source.
static void find_tones(const ip_task *task, const columns *slide, int first, int end) {
    ip_shape shape = task->source.shape;
    for (int i = 0, at = 0; i < slide->run_count; at = slide->runs[i++].end) {
        run part = slide->runs[i];
        bool leaves[2] = {first + part.first_row<0, end + part.first_row> shape.height};
        for (int under = 0; under < 2; under++)
            for (int k = at; leaves[under] && k < part.end; k++)
                slide->tones[under][k] = ip_tone_over_or_under(task->constants, &task->source, under,
                                                               k / shape.channels, k % shape.channels);
    }
}

// Each run copies whole vectors, and the next one overwrites what was too much.
static void gather_line(ip_image source, columns slide, int y, uint8_t *restrict line) {
    enum { PIECE = 32 };
    for (int i = 0, at = 0; i < slide.run_count; at = slide.runs[i++].end) {
        int row = y + slide.runs[i].first_row;
        const uint8_t *from =
            (unsigned)row < (unsigned)source.shape.height ? ip_row(&source, row) : slide.tones[row > 0];
        for (; at < slide.runs[i].end; at += PIECE)
            memcpy(line + at, from + at, PIECE);
    }
}

static void filter_columns(const uint8_t *const *lines, const int16_t *weights, size_t length, uint8_t *restrict target,
                           int count) {
    const uint8_t *a = lines[0], *b = lines[1], *c = lines[2], *d = lines[3];
    for (int at = 0; at < count; at++)
        target[at] = ip_shear_level((int16_t)(weights[at] * a[at] + weights[length + at] * b[at] +
                                              weights[2 * length + at] * c[at] + weights[3 * length + at] * d[at]));
}

void IP_VARIANT(ip_slide_columns)(const ip_task *task, int first, int end) {
    columns slide = lay_out_columns(task);
    find_tones(task, &slide, first, end + 3);
    for (int y = first; y < end + 3; y++) {
        gather_line(task->source, slide, y, slide.lines + y % 4 * slide.length);
        if (y < first + 3)
            continue;
        const uint8_t *lines[4];
        for (int i = 0; i < 4; i++)
            lines[i] = slide.lines + (y - 3 + i) % 4 * slide.length;
        filter_columns(lines, slide.weights, slide.length, ip_row(&task->target, y - 3), padded_count(task));
    }
}
