#include "convolve/convolve.h"
#include "shared/lanes.h"
#include "shared/lines.h"

// The taps whose weight is not zero, for one row of the result.
typedef struct taps {
    const uint8_t *samples[IP_CONVOLVE_MAX_TAPS];
    int16_t weights[IP_CONVOLVE_MAX_TAPS];
    int count;
} taps;

static void find_taps(taps *found, const ip_convolution *convolution, const uint8_t *const *lines, ptrdiff_t channels) {
    int side = 2 * convolution->radius + 1;
    found->count = 0;
    for (int row = 0; row < side; row++)
        for (int column = 0; column < side; column++) {
            found->samples[found->count] = lines[row] + (column - convolution->radius) * channels;
            found->weights[found->count] = convolution->weights[row * side + column];
            found->count += found->weights[found->count] != 0;
        }
}

// Two vectors at a time, which share the work of fetching a tap.
static void convolve_narrow(const taps *used, ip_divisor divisor, int count, uint8_t *restrict target) {
    // The same division for dividends below 2^15.
    ip_word_lanes multiplier = ip_same_words((int)ip_divide_up(divisor.multiplier, 1 << 16));
    int shift = (int)divisor.shift - 31;
    for (int at = 0; at < count; at += 2 * IP_WORD_LANES) {
        ip_word_lanes sums[2] = {ip_same_words((int)divisor.half), ip_same_words((int)divisor.half)};
        for (int tap = 0; tap < used->count; tap++)
            for (ptrdiff_t part = 0; part < 2; part++)
                sums[part] +=
                    ip_load_widened(used->samples[tap] + at + part * IP_WORD_LANES) * (uint16_t)used->weights[tap];
        for (int part = 0, start = at; part < 2 && start < count; part++, start += IP_WORD_LANES) {
            ip_word_lanes positive = (ip_word_lanes)ip_max_signed((ip_signed_lanes)sums[part], (ip_signed_lanes){0});
            ip_word_lanes quotient = ip_multiply_high(positive + positive, multiplier) >> shift;
            ip_store_narrowed(target + start, ip_clip_to_byte((ip_signed_lanes)quotient), count - start);
        }
    }
}

static void convolve_wide(const taps *used, ip_divisor divisor, int count, int32_t *restrict sums,
                          uint8_t *restrict target) {
    count = (int)ip_round_up((size_t)count, IP_ROW_ALIGNMENT);
    memset(sums, 0, (size_t)count * sizeof *sums);
    for (int tap = 0; tap < used->count; tap++) {
        const uint8_t *samples = used->samples[tap];
        int16_t weight = used->weights[tap];
        for (int at = 0; at < count; at++)
            sums[at] += (int16_t)samples[at] * weight;
    }
    for (int at = 0; at < count; at++)
        target[at] = (uint8_t)ip_convolved(sums[at], divisor);
}

static void restore_alpha(const uint8_t *restrict source, ip_shape shape, uint8_t *restrict target) {
    uint32_t alpha = ip_alpha_bits(shape.channels);
    for (int at = 0, count = ip_row_bytes(shape); at < count; at += 4) {
        uint32_t before, after;
        memcpy(&before, source + at, sizeof before);
        memcpy(&after, target + at, sizeof after);
        after = (after & ~alpha) | (before & alpha);
        memcpy(target + at, &after, sizeof after);
    }
}

void IP_VARIANT(ip_convolve_rows)(const ip_task *task, int first, int end) {
    const ip_convolution *convolution = task->constants;
    ip_shape shape = task->source.shape;
    int radius = convolution->radius;
    void *sums = (uint8_t *)task->scratch + (2 * (size_t)radius + 1) * ip_line_length(shape, radius);
    const uint8_t *lines[IP_CONVOLVE_MAX_SIDE] = {NULL};
    for (int y = first; y < end; y++) {
        taps used;
        uint8_t *target = ip_row(&task->target, y);
        ip_slide_lines(task, lines, radius, y, first, IP_BORDER_REFLECT);
        find_taps(&used, convolution, lines, shape.channels);
        if (convolution->fits_16_bits)
            convolve_narrow(&used, convolution->divisor, ip_row_bytes(shape), target);
        else
            convolve_wide(&used, convolution->divisor, ip_row_bytes(shape), sums, target);
        if (ip_has_alpha(shape.channels))
            restore_alpha(lines[radius], shape, target);
    }
}
