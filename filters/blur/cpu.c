// Each column's sum over the window's rows slides down the image; a row of the result sums those along the line.
#include "blur/blur.h"
#include "shared/lanes.h"
#include "shared/lines.h"

// Up to here a box's sum stays below 2^15, which a 16-bit multiplication divides exactly.
enum { MAX_NARROW_RADIUS = 5 };

static const uint8_t *row_at(const ip_task *task, int y) {
    return ip_source_row(task, y, IP_BORDER_REFLECT);
}

IP_SPECIALISED void narrow_means(const uint16_t *columns, int count, ptrdiff_t channels, int radius, uint8_t *target) {
    int area = (2 * radius + 1) * (2 * radius + 1), shift = 31 - __builtin_clz((unsigned)area);
    ip_word_lanes multiplier = ip_same_words((1 << (16 + shift)) / area + 1);
    for (int at = 0; at < count; at += IP_WORD_LANES) {
        ip_word_lanes sum = ip_same_words(area / 2);
        for (int tap = -radius; tap <= radius; tap++)
            sum += ip_load_words(columns + at + tap * channels);
        ip_store_narrowed(target + at, ip_multiply_high(sum, multiplier) >> shift, count - at);
    }
}

IP_SPECIALISED void blur_narrow(const ip_task *task, int first, int end, int radius) {
    ip_shape shape = task->source.shape;
    int count = ip_row_bytes(shape);
    uint16_t *columns = ip_line(task, 0, sizeof *columns);
    memset(columns, 0, (size_t)count * sizeof *columns);
    for (int y = first - radius; y <= first + radius; y++) {
        const uint8_t *row = row_at(task, y);
        for (int at = 0; at < count; at += IP_WORD_LANES)
            ip_store_words(columns + at, ip_load_words(columns + at) + ip_load_widened(row + at));
    }
    for (int y = first; y < end; y++) {
        if (y > first) {
            const uint8_t *entering = row_at(task, y + radius), *leaving = row_at(task, y - radius - 1);
            for (int at = 0; at < count; at += IP_WORD_LANES) {
                ip_word_lanes change = ip_load_widened(entering + at) - ip_load_widened(leaving + at);
                ip_store_words(columns + at, ip_load_words(columns + at) + change);
            }
        }
        ip_extend_line(columns, sizeof *columns, shape, radius, IP_BORDER_REFLECT);
        narrow_means(columns, count, shape.channels, radius, ip_row(&task->target, y));
    }
}

// Running totals of `pixels` pixels, each channel apart. They may wrap around, since only differences are used.
IP_SPECIALISED void accumulate(const uint32_t *restrict columns, uint32_t *restrict totals, int pixels, int channels) {
    typedef uint32_t four_sums __attribute__((vector_size(16)));
    four_sums total = {0};
    uint32_t gray_total = 0;
    for (ptrdiff_t x = 0; x <= pixels; x++) {
        if (channels == 1) {
            totals[x] = gray_total;
            gray_total += columns[x];
        } else { // lanes beyond the pixel are overwritten by the next one
            four_sums pixel;
            memcpy(&pixel, columns + x * channels, sizeof pixel);
            memcpy(totals + x * channels, &total, sizeof total);
            total += pixel;
        }
    }
}

static void wide_means(const ip_task *task, const uint32_t *columns, uint8_t *restrict target) {
    ip_blur blur = *(const ip_blur *)task->constants;
    ip_shape shape = task->source.shape;
    ptrdiff_t reach = (ptrdiff_t)blur.radius * shape.channels;
    uint32_t *before = (uint32_t *)ip_line(task, 1, sizeof *before) - reach;
    if (shape.channels == 1)
        accumulate(columns - reach, before, shape.width + 2 * blur.radius, 1);
    else
        accumulate(columns - reach, before, shape.width + 2 * blur.radius, shape.channels);
    const uint32_t *after = before + 2 * reach + shape.channels;
    for (int at = 0, count = ip_row_bytes(shape); at < count; at++)
        target[at] = (uint8_t)ip_divide_rounding(after[at] - before[at], blur.area);
}

// `products` holds the columns' sums of alpha times colour.
IP_SPECIALISED void weighted_means(const ip_task *task, const uint32_t *columns, const uint32_t *products,
                                   ptrdiff_t channels, uint8_t *target) {
    ip_blur blur = *(const ip_blur *)task->constants;
    ptrdiff_t alpha = channels - 1, reach = blur.radius * channels, count = ip_row_bytes(task->source.shape);
    uint32_t sums[IP_MAX_CHANNELS] = {0};
    int64_t weighted[IP_MAX_CHANNELS] = {0};
    for (ptrdiff_t at = -2 * reach; at < count; at += channels) {
        for (ptrdiff_t channel = 0; channel < channels; channel++) {
            sums[channel] += columns[at + reach + channel];
            weighted[channel] += products[at + reach + channel];
        }
        for (ptrdiff_t channel = 0; at >= 0 && channel < channels; channel++) {
            int mean = (int)ip_divide_rounding(sums[channel], blur.area);
            target[at + channel] =
                (uint8_t)(channel == alpha ? mean : ip_weighted_color(weighted[channel], sums[alpha], mean));
            sums[channel] -= columns[at - reach + channel];
            weighted[channel] -= products[at - reach + channel];
        }
    }
}

static void blur_wide(const ip_task *task, int first, int end, bool weighted) {
    ip_shape shape = task->source.shape;
    int radius = ip_stencil_radius(task->constants);
    memset(task->scratch, 0, 2 * ip_line_length(shape, radius) * sizeof(uint32_t));
    uint32_t *columns = ip_line(task, 0, sizeof *columns);
    uint32_t *products = weighted ? ip_line(task, 1, sizeof *products) : NULL;
    for (int y = first - radius; y < first + radius; y++)
        ip_add_row(columns, products, row_at(task, y), shape, 1);
    for (int y = first; y < end; y++) {
        uint8_t *target = ip_row(&task->target, y);
        ip_add_row(columns, products, row_at(task, y + radius), shape, 1);
        ip_extend_line(columns, sizeof *columns, shape, radius, IP_BORDER_REFLECT);
        if (products)
            ip_extend_line(products, sizeof *products, shape, radius, IP_BORDER_REFLECT);
        if (!products)
            wide_means(task, columns, target);
        else if (shape.channels == 2)
            weighted_means(task, columns, products, 2, target);
        else
            weighted_means(task, columns, products, 4, target);
        ip_add_row(columns, products, row_at(task, y - radius), shape, -1);
    }
}

void IP_VARIANT(ip_blur_rows)(const ip_task *task, int first, int end) {
    int radius = ip_stencil_radius(task->constants);
    bool weighted = ip_alpha_varies(task, first, end);
    if (weighted || radius > MAX_NARROW_RADIUS)
        blur_wide(task, first, end, weighted);
    else if (radius == 1)
        blur_narrow(task, first, end, 1);
    else if (radius == 2)
        blur_narrow(task, first, end, 2);
    else if (radius == 3)
        blur_narrow(task, first, end, 3);
    else
        blur_narrow(task, first, end, radius);
}
