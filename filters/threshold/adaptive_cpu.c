// Each column's sum over the box's rows slides down the image, and the box's sum slides along those.
#include "shared/simd/lines.h"
#include "threshold/adaptive.h"

IP_SPECIALISED int sample_at(const uint8_t *row, ptrdiff_t at, bool wide) {
    return wide ? ((const uint16_t *)(const void *)row)[at] : row[at];
}

// Without `leaving`, the box only grows.
IP_SPECIALISED void slide_columns(int32_t *restrict columns, const uint8_t *entering, const uint8_t *leaving, int count,
                                  bool wide) {
    for (int at = 0; at < count; at++)
        columns[at] += sample_at(entering, at, wide) - (leaving ? sample_at(leaving, at, wide) : 0);
}

static int64_t sum_before_row(const int32_t *columns, int radius, ptrdiff_t channels) {
    int64_t sum = 0;
    for (int x = -radius - 1; x < radius; x++)
        sum += columns[x * channels];
    return sum;
}

static void threshold_16(ip_adaptive box, const int32_t *columns, ip_shape shape, const uint16_t *source,
                         uint16_t *target) {
    ptrdiff_t step = shape.channels, ahead = box.radius * step, behind = -ahead - step;
    for (int c = 0; c < ip_color_channels(shape.channels); c++) {
        int64_t sum = sum_before_row(columns + c, box.radius, step);
        for (ptrdiff_t at = c; at < shape.width * step; at += step) {
            sum += columns[at + ahead] - columns[at + behind];
            target[at] = ip_is_above_mean_16(box, source[at], sum) ? UINT16_MAX : 0;
        }
    }
}

// One channel's sums move on by a whole vector at a time, so that none waits for its neighbour.
static void sum_gray_boxes(const int32_t *columns, int radius, int width, int32_t *restrict sums,
                           int32_t *restrict changes) {
    enum { STRIDE = 16 };
    int32_t sum = (int32_t)sum_before_row(columns, radius, 1);
    for (int x = 0; x < ip_min(STRIDE, width); x++)
        sums[x] = sum += columns[x + radius] - columns[x - radius - 1];
    for (int x = 0; x < width; x++) {
        const int32_t *entering = columns + x + radius, *leaving = columns + x - radius - 1;
        changes[x] = (entering[0] + entering[-1]) - (leaving[0] + leaving[-1]) + (entering[-2] + entering[-3]) -
                     (leaving[-2] + leaving[-3]);
    }
    for (int x = STRIDE; x < width; x++)
        sums[x] = sums[x - STRIDE] + ((changes[x] + changes[x - 4]) + (changes[x - 8] + changes[x - 12]));
}

static void sum_boxes(const int32_t *columns, int radius, ip_shape shape, int32_t *restrict sums) {
    ptrdiff_t step = shape.channels, ahead = radius * step, behind = -ahead - step;
    for (int c = 0; c < step; c++) {
        int32_t sum = (int32_t)sum_before_row(columns + c, radius, step);
        for (ptrdiff_t at = c; at < shape.width * step; at += step)
            sums[at] = sum += columns[at + ahead] - columns[at + behind];
    }
}

static void threshold_8(const ip_task *task, const int32_t *columns, const uint8_t *source, uint8_t *restrict target) {
    ip_adaptive box = *(const ip_adaptive *)task->constants;
    ip_shape shape = task->source.shape;
    int32_t *sums = ip_line(task, 1, sizeof *sums);
    if (shape.channels == 1)
        sum_gray_boxes(columns, box.radius, shape.width, sums, ip_line(task, 2, sizeof *sums));
    else
        sum_boxes(columns, box.radius, shape, sums);
    for (int at = 0, count = ip_row_bytes(shape); at < count; at++)
        target[at] = ip_is_above_mean(box, source[at], sums[at]) ? UINT8_MAX : 0;
}

IP_SPECIALISED void threshold_rows(const ip_task *task, int first, int end, bool wide) {
    ip_adaptive box = *(const ip_adaptive *)task->constants;
    ip_shape shape = task->source.shape;
    int count = shape.width * shape.channels;
    size_t size = wide ? 2 : 1;
    int32_t *columns = ip_line(task, 0, sizeof *columns);
    memset(task->scratch, 0, ip_line_length(shape, box.radius) * sizeof *columns);
    for (int y = first - box.radius; y <= first + box.radius; y++)
        slide_columns(columns, ip_source_row(task, y, IP_BORDER_REPEAT), NULL, count, wide);
    for (int y = first; y < end; y++) {
        if (y > first)
            slide_columns(columns, ip_source_row(task, y + box.radius, IP_BORDER_REPEAT),
                          ip_source_row(task, y - box.radius - 1, IP_BORDER_REPEAT), count, wide);
        ip_extend_line(columns, sizeof *columns, shape, box.radius + 1, IP_BORDER_REPEAT);
        const uint8_t *source = ip_row(&task->source, y);
        uint8_t *target = ip_row(&task->target, y);
        if (wide)
            threshold_16(box, columns, shape, ip_row_16(&task->source, y), ip_row_16(&task->target, y));
        else
            threshold_8(task, columns, source, target);
        for (int at = shape.channels - 1; ip_has_alpha(shape.channels) && at < count; at += shape.channels)
            memcpy(target + at * size, source + at * size, size);
    }
}

void IP_VARIANT(ip_adaptive_rows)(const ip_task *task, int first, int end) {
    if (task->source.shape.sample == IP_U16)
        threshold_rows(task, first, end, true);
    else
        threshold_rows(task, first, end, false);
}
