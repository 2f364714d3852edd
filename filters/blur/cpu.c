// Each column's sum over the window's rows slides down the image; a row of the result sums those along the line.
#include "blur/blur.h"
#include "shared/simd/lanes.h"
#include "shared/simd/lines.h"

// Up to here a box's sum stays below 2^15, which a 16-bit multiplication divides exactly.
enum { MAX_NARROW_RADIUS = 5 };

static const uint8_t *row_at(const ip_task *task, int y) {
    return ip_source_row(task, y, IP_BORDER_REFLECT);
}

IP_SPECIALISED void narrow_means(const uint16_t *columns, int count, ptrdiff_t channels, int radius, uint8_t *target,
                                 const uint8_t *upcoming) {
    int area = (2 * radius + 1) * (2 * radius + 1), shift = 31 - __builtin_clz((unsigned)area);
    ip_word_lanes multiplier = ip_same_words((1 << (16 + shift)) / area + 1);
    for (int at = 0; at < count; at += IP_WORD_LANES) {
        ip_word_lanes sum = ip_same_words(area / 2);
        for (int tap = -radius; tap <= radius; tap++)
            sum += ip_load_words(columns + at + tap * channels);
        __builtin_prefetch(upcoming + at);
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
        narrow_means(columns, count, shape.channels, radius, ip_row(&task->target, y), ip_upcoming_row(task, y, end));
    }
}

// The lines of a wide blur. Those from PRODUCT_COLUMNS on are needed only where alpha varies.
enum { COLUMNS, TOTALS, PRODUCT_COLUMNS, PRODUCT_TOTALS, HIGH_TOTALS, SPARE };
_Static_assert(SPARE + 1 == IP_BLUR_CPU_LINES, "the planner must give room for each line");

static uint32_t *line(const ip_task *task, int index) {
    return ip_line(task, index, sizeof(uint32_t));
}

typedef uint32_t four_sums __attribute__((vector_size(16)));

IP_SPECIALISED four_sums load_four(const uint32_t *from) {
    four_sums sums;
    memcpy(&sums, from, sizeof sums);
    return sums;
}

// Gives each sample the sum of those before it in its channel, the border included, with each term shifted right.
// Totals may wrap around, since only their differences are used.
IP_SPECIALISED void accumulate(const ip_task *task, int from, int to, int shift) {
    ptrdiff_t channels = task->source.shape.channels, reach = ip_stencil_radius(task->constants) * channels;
    ptrdiff_t end = ip_row_bytes(task->source.shape) + reach + channels;
    const uint32_t *columns = line(task, from);
    uint32_t *totals = line(task, to);
    if (channels == 1) { // four totals at a time, which each move on by four samples
        const uint32_t *start = columns - reach;
        four_sums total = {0, start[0], start[0] + start[1], start[0] + start[1] + start[2]};
        for (ptrdiff_t at = -reach; at < end; at += 4) {
            memcpy(totals + at, &total, sizeof total);
            total += (load_four(columns + at) + load_four(columns + at + 1)) +
                     (load_four(columns + at + 2) + load_four(columns + at + 3));
        }
        return;
    }
    four_sums total = {0};
    for (ptrdiff_t at = -reach; at < end; at += channels) { // lanes beyond the pixel are overwritten by the next one
        memcpy(totals + at, &total, sizeof total);
        total += load_four(columns + at) >> shift;
    }
}

static void wide_means(const ip_task *task, uint8_t *restrict target, const uint8_t *upcoming) {
    enum { BLOCK = 64 };
    ip_blur blur = *(const ip_blur *)task->constants;
    ip_shape shape = task->source.shape;
    ptrdiff_t reach = (ptrdiff_t)blur.radius * shape.channels;
    ip_extend_line(line(task, COLUMNS), sizeof(uint32_t), shape, blur.radius, IP_BORDER_REFLECT);
    accumulate(task, COLUMNS, TOTALS, 0);
    const uint32_t *before = line(task, TOTALS) - reach, *after = line(task, TOTALS) + reach + shape.channels;
    int first = 0, count = ip_padded_count(shape);
    for (; first + BLOCK <= count; first += BLOCK) {
        __builtin_prefetch(upcoming + first);
        for (ptrdiff_t at = first; at < first + BLOCK; at++)
            target[at] = (uint8_t)ip_divide_rounding(after[at] - before[at], blur.area);
    }
    for (int at = first; at < count; at++)
        target[at] = (uint8_t)ip_divide_rounding(after[at] - before[at], blur.area);
}

// Replaces the colours of wide_means. A box's products may exceed 32 bits, so their high parts are summed apart.
static void weigh_means(const ip_task *task, uint8_t *restrict target) {
    ip_shape shape = task->source.shape;
    int radius = ip_stencil_radius(task->constants), count = ip_padded_count(shape), alpha = shape.channels - 1;
    ptrdiff_t before = -(ptrdiff_t)radius * shape.channels, after = shape.channels - before;
    ip_extend_line(line(task, PRODUCT_COLUMNS), sizeof(uint32_t), shape, radius, IP_BORDER_REFLECT);
    accumulate(task, PRODUCT_COLUMNS, PRODUCT_TOTALS, 0);
    accumulate(task, PRODUCT_COLUMNS, HIGH_TOTALS, 8);
    ip_spread_alpha(line(task, SPARE) + before, line(task, TOTALS) + before, count + after - before, shape.channels);
    const uint32_t *products = line(task, PRODUCT_TOTALS), *highs = line(task, HIGH_TOTALS);
    const uint32_t *alphas = line(task, SPARE);
    for (int at = 0; at < count; at++) {
        uint32_t high = highs[at + after] - highs[at + before];
        uint32_t low = products[at + after] - products[at + before] - (high << 8);
        uint32_t weighted = ip_weighted_mean(high, low, alphas[at + after] - alphas[at + before], target[at]);
        target[at] = (uint8_t)ip_blend((at & alpha) == alpha, target[at], weighted);
    }
}

static void slide_columns(uint32_t *restrict columns, const uint8_t *entering, const uint8_t *leaving, int count) {
    for (int at = 0; at < count; at++)
        columns[at] += (uint32_t)(int16_t)(entering[at] - leaving[at]);
}

static void slide_products(const ip_task *task, const uint8_t *entering, const uint8_t *leaving) {
    int count = ip_padded_count(task->source.shape);
    uint16_t *added = (uint16_t *)line(task, PRODUCT_TOTALS), *removed = (uint16_t *)line(task, HIGH_TOTALS);
    for (int at = 0; at < count; at += IP_WORD_LANES) {
        ip_store_words(added + at, ip_times_alpha(ip_load_widened(entering + at), task->source.shape.channels));
        ip_store_words(removed + at, ip_times_alpha(ip_load_widened(leaving + at), task->source.shape.channels));
    }
    uint32_t *columns = line(task, PRODUCT_COLUMNS);
    for (int at = 0; at < count; at++)
        columns[at] += (uint32_t)(added[at] - removed[at]);
}

static void blur_wide(const ip_task *task, int first, int end, bool weighted) {
    ip_shape shape = task->source.shape;
    int radius = ip_stencil_radius(task->constants);
    memset(task->scratch, 0, (weighted ? SPARE + 1 : TOTALS + 1) * ip_line_length(shape, radius) * sizeof(uint32_t));
    const uint8_t *zeros = (const uint8_t *)line(task, TOTALS); // until the first row is made
    for (int y = first - 2 * radius; y < end; y++) {
        const uint8_t *entering = row_at(task, y + radius), *leaving = y > first ? row_at(task, y - radius - 1) : zeros;
        slide_columns(line(task, COLUMNS), entering, leaving, ip_padded_count(shape));
        if (weighted)
            slide_products(task, entering, leaving);
        if (y >= first)
            wide_means(task, ip_row(&task->target, y), ip_upcoming_row(task, y, end));
        if (y >= first && weighted)
            weigh_means(task, ip_row(&task->target, y));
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
