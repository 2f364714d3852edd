// Each row of the result is filtered down the columns into a line, and then along the line.
#include "shared/bell.h"
#include "shared/lanes.h"
#include "shared/lines.h"

typedef struct window {
    const uint8_t *rows[2 * IP_BELL_MAX_RADIUS + 1];
    uint16_t weights[IP_BELL_MAX_RADIUS + 1];
} window;

static void find_rows(window *around, const ip_task *task, int y, int radius) {
    for (int tap = 0; tap <= 2 * radius; tap++)
        around->rows[tap] = ip_source_row(task, y - radius + tap, IP_BORDER_REFLECT);
}

// The columns' sums take 16 bits. Their two bytes go to separate lines, so that the second pass fits 16 bits as well.
IP_SPECIALISED void filter_down(const window *restrict around, int radius, int count, uint16_t *restrict high,
                                uint16_t *restrict low) {
    const uint8_t *const *rows = around->rows + radius;
    for (int at = 0; at < count; at += IP_WORD_LANES) {
        ip_word_lanes sum = ip_load_widened(rows[0] + at) * around->weights[0];
        for (int tap = 1; tap <= radius; tap++)
            sum += (ip_load_widened(rows[-tap] + at) + ip_load_widened(rows[tap] + at)) * around->weights[tap];
        ip_store_words(high + at, sum >> 8);
        ip_store_words(low + at, sum & 255);
    }
}

IP_SPECIALISED ip_word_lanes filter_along(const uint16_t *centre, const uint16_t *weights, int radius,
                                          ptrdiff_t channels) {
    ip_word_lanes sum = ip_load_words(centre) * weights[0];
    for (int tap = 1; tap <= radius; tap++)
        sum += (ip_load_words(centre - tap * channels) + ip_load_words(centre + tap * channels)) * weights[tap];
    return sum;
}

// ip_sharpened in 16 bits: the amount is split into a whole number and at most half of one either way.
IP_SPECIALISED ip_word_lanes sharpened(ip_word_lanes source, ip_word_lanes smoothed, int amount) {
    int16_t whole = (int16_t)((amount + 128) >> 8), fraction = (int16_t)(amount - whole * 256);
    ip_signed_lanes detail = (ip_signed_lanes)source - (ip_signed_lanes)smoothed;
    ip_signed_lanes result = (ip_signed_lanes)source + detail * whole + ((((detail * fraction) >> 1) + 64) >> 7);
    return ip_clip_to_byte(result);
}

IP_SPECIALISED void filter_rows(const ip_task *task, window *restrict around, int first, int end, int radius) {
    ip_shape shape = task->source.shape;
    int count = ip_row_bytes(shape), amount = ((const ip_bell *)task->constants)->amount;
    uint16_t *high = ip_line(task, 0, sizeof *high), *low = ip_line(task, 1, sizeof *low);
    ip_word_lanes alpha = ip_alpha_lanes(shape.channels);
    for (int y = first; y < end; y++) {
        find_rows(around, task, y, radius);
        filter_down(around, radius, count, high, low);
        ip_extend_line(high, sizeof *high, shape, radius, IP_BORDER_REFLECT);
        ip_extend_line(low, sizeof *low, shape, radius, IP_BORDER_REFLECT);
        uint8_t *target = ip_row(&task->target, y);
        for (int at = 0; at < count; at += IP_WORD_LANES) {
            ip_word_lanes fine = filter_along(low + at, around->weights, radius, shape.channels) >> 8;
            ip_word_lanes result = (filter_along(high + at, around->weights, radius, shape.channels) + fine + 128) >> 8;
            if (amount != 0) {
                ip_word_lanes source = ip_load_widened(around->rows[radius] + at);
                result = (sharpened(source, result, amount) & ~alpha) | (source & alpha);
            }
            ip_store_narrowed(target + at, result, count - at);
        }
    }
}

static void filter_line(uint32_t *restrict columns, uint32_t *restrict sums, const ip_bell *bell, ip_shape shape) {
    int count = ip_row_bytes(shape);
    ip_extend_line(columns, sizeof *columns, shape, bell->radius, IP_BORDER_REFLECT);
    for (int at = 0; at < count; at++)
        sums[at] = columns[at] * bell->weights[0];
    for (int tap = 1; tap <= bell->radius; tap++)
        for (int at = 0, reach = tap * shape.channels; at < count; at++)
            sums[at] += (columns[at - reach] + columns[at + reach]) * bell->weights[tap];
}

// Sums of alpha times colour reach 255² * 2^16, just within 32 bits.
IP_SPECIALISED void weigh_row(const ip_task *task, int y, int channels) {
    const ip_bell *bell = task->constants;
    ip_shape shape = task->source.shape;
    int count = ip_row_bytes(shape), alpha = channels - 1;
    uint32_t *columns = ip_line(task, 0, sizeof *columns), *product_columns = ip_line(task, 1, sizeof *columns);
    uint32_t *sums = ip_line(task, 2, sizeof *sums), *products = ip_line(task, 3, sizeof *sums);
    memset(task->scratch, 0, 2 * ip_line_length(shape, bell->radius) * sizeof *columns);
    for (int tap = -bell->radius; tap <= bell->radius; tap++)
        ip_add_row(columns, product_columns, ip_source_row(task, y + tap, IP_BORDER_REFLECT), shape,
                   bell->weights[tap < 0 ? -tap : tap]);
    filter_line(columns, sums, bell, shape);
    filter_line(product_columns, products, bell, shape);

    const uint8_t *source = ip_row(&task->source, y);
    uint8_t *target = ip_row(&task->target, y);
    for (int pixel = 0; pixel < count; pixel += channels)
        for (int channel = 0; channel < channels; channel++) {
            int at = pixel + channel, smoothed = ip_bell_scaled(sums[at]);
            if (channel != alpha)
                smoothed = ip_weighted_color(products[at], sums[pixel + alpha], smoothed);
            target[at] = (uint8_t)ip_bell_result(smoothed, source[at], channel == alpha, bell->amount);
        }
}

void IP_VARIANT(ip_bell_rows)(const ip_task *task, int first, int end) {
    const ip_bell *bell = task->constants;
    if (ip_alpha_varies(task, first, end)) {
        for (int y = first; y < end; y++)
            if (task->source.shape.channels == 2)
                weigh_row(task, y, 2);
            else
                weigh_row(task, y, 4);
        return;
    }
    window around;
    for (int tap = 0; tap <= IP_BELL_MAX_RADIUS; tap++)
        around.weights[tap] = bell->weights[tap];
    if (bell->radius == 3) // the default sigma
        filter_rows(task, &around, first, end, 3);
    else
        filter_rows(task, &around, first, end, bell->radius);
}
