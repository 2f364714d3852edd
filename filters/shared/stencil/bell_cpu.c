// Each row of the result is filtered down the columns into a line, and then along the line.
#include "shared/simd/lanes.h"
#include "shared/simd/lines.h"
#include "shared/stencil/bell.h"

#include <stdlib.h>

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
IP_SPECIALISED ip_word_lanes sharpened(ip_word_lanes source, ip_word_lanes smoothed, int amount, ip_word_lanes alpha) {
    int16_t whole = (int16_t)((amount + 128) >> 8), fraction = (int16_t)(amount - whole * 256);
    ip_signed_lanes detail = (ip_signed_lanes)source - (ip_signed_lanes)smoothed;
    ip_signed_lanes result = (ip_signed_lanes)source + detail * whole + ((((detail * fraction) >> 1) + 64) >> 7);
    return (ip_clip_to_byte(result) & ~alpha) | (source & alpha);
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
        const uint8_t *upcoming = ip_upcoming_row(task, y, end);
        for (int at = 0; at < count; at += IP_WORD_LANES) {
            ip_word_lanes fine = filter_along(low + at, around->weights, radius, shape.channels) >> 8;
            ip_word_lanes result = (filter_along(high + at, around->weights, radius, shape.channels) + fine + 128) >> 8;
            if (amount != 0)
                result = sharpened(ip_load_widened(around->rows[radius] + at), result, amount, alpha);
            __builtin_prefetch(upcoming + at);
            ip_store_narrowed(target + at, result, count - at);
        }
    }
}

// Where alpha varies, the two bytes of alpha times colour are filtered like the samples themselves.
enum { PLAIN, PRODUCT_HIGH, PRODUCT_LOW, LAYERS };
_Static_assert(2 * LAYERS + 1 == IP_BELL_CPU_LINES, "the planner must give room for each line");

// The scratch memory's lines of 32 bits: a layer's pair of 16-bit lines, then its sums, then alpha's sums.
static uint16_t *column_bytes(const ip_task *task, int layer, int byte) {
    return ip_line(task, 2 * layer + byte, sizeof(uint16_t));
}

static uint32_t *layer_sums(const ip_task *task, int layer) {
    return ip_line(task, LAYERS + layer, sizeof(uint32_t));
}

IP_SPECIALISED void add_layers(ip_word_lanes *sums, const uint8_t *row, uint16_t weight, int channels) {
    ip_word_lanes samples = ip_load_widened(row), products = ip_times_alpha(samples, channels);
    sums[PLAIN] += samples * weight;
    sums[PRODUCT_HIGH] += (products >> 8) * weight;
    sums[PRODUCT_LOW] += (products & 255) * weight;
}

static void filter_layers_down(const ip_task *task, const window *around, int radius) {
    ip_shape shape = task->source.shape;
    uint16_t *lines[2 * LAYERS];
    for (int line = 0; line < 2 * LAYERS; line++)
        lines[line] = column_bytes(task, line / 2, line % 2);
    for (int at = 0, count = ip_row_bytes(shape); at < count; at += IP_WORD_LANES) {
        ip_word_lanes sums[LAYERS] = {{0}};
        for (int tap = -radius; tap <= radius; tap++)
            add_layers(sums, around->rows[radius + tap] + at, around->weights[abs(tap)], shape.channels);
        for (int line = 0; line < 2 * LAYERS; line++)
            ip_store_words(lines[line] + at, line % 2 ? sums[line / 2] >> 8 : sums[line / 2] & 255);
    }
}

static void filter_layer_along(const ip_task *task, const window *around, int radius, int layer) {
    ip_shape shape = task->source.shape;
    uint16_t *low = column_bytes(task, layer, 0), *high = column_bytes(task, layer, 1);
    uint32_t *sums = layer_sums(task, layer);
    ip_extend_line(low, sizeof *low, shape, radius, IP_BORDER_REFLECT);
    ip_extend_line(high, sizeof *high, shape, radius, IP_BORDER_REFLECT);
    for (int at = 0, count = ip_row_bytes(shape); at < count; at += IP_WORD_LANES) {
        typedef uint32_t wide_lanes __attribute__((vector_size(2 * IP_BYTE_LANES)));
        ip_word_lanes fine = filter_along(low + at, around->weights, radius, shape.channels);
        ip_word_lanes coarse = filter_along(high + at, around->weights, radius, shape.channels);
        wide_lanes sum = (__builtin_convertvector(coarse, wide_lanes) << 8) + __builtin_convertvector(fine, wide_lanes);
        memcpy(sums + at, &sum, sizeof sum);
    }
}

static void weigh_row(const ip_task *task, const uint8_t *source, uint8_t *restrict target) {
    int count = ip_padded_count(task->source.shape), alpha = task->source.shape.channels - 1;
    int amount = ((const ip_bell *)task->constants)->amount;
    const uint32_t *plain = layer_sums(task, PLAIN);
    const uint32_t *high = layer_sums(task, PRODUCT_HIGH), *low = layer_sums(task, PRODUCT_LOW);
    uint32_t *alphas = layer_sums(task, LAYERS);
    ip_spread_alpha(alphas, plain, count, alpha + 1);
    for (int at = 0; at < count; at++) {
        uint32_t unweighted = (uint32_t)ip_bell_scaled(plain[at]);
        uint32_t weighted = ip_weighted_mean(high[at], low[at], alphas[at], unweighted);
        target[at] = (uint8_t)ip_blend((at & alpha) == alpha, unweighted, weighted);
    }
    ip_word_lanes alpha_lanes = ip_alpha_lanes(alpha + 1);
    for (int at = 0; amount != 0 && at < count; at += IP_WORD_LANES) {
        ip_word_lanes result =
            sharpened(ip_load_widened(source + at), ip_load_widened(target + at), amount, alpha_lanes);
        ip_store_narrowed(target + at, result, count - at);
    }
}

static void weigh_rows(const ip_task *task, window *around, int first, int end, int radius) {
    for (int y = first; y < end; y++) {
        find_rows(around, task, y, radius);
        filter_layers_down(task, around, radius);
        for (int layer = 0; layer < LAYERS; layer++)
            filter_layer_along(task, around, radius, layer);
        weigh_row(task, around->rows[radius], ip_row(&task->target, y));
    }
}

void IP_VARIANT(ip_bell_rows)(const ip_task *task, int first, int end) {
    const ip_bell *bell = task->constants;
    window around;
    for (int tap = 0; tap <= IP_BELL_MAX_RADIUS; tap++)
        around.weights[tap] = bell->weights[tap];
    if (ip_alpha_varies(task, first, end))
        weigh_rows(task, &around, first, end, bell->radius);
    else if (bell->radius == 3) // the default sigma
        filter_rows(task, &around, first, end, 3);
    else
        filter_rows(task, &around, first, end, bell->radius);
}
