#include "convolve/convolve.h"
#include "shared/simd/lanes.h"
#include "shared/simd/lines.h"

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

// A vector of bytes gives four of sums: sum k has the samples at k, k + 4 and so on. That order needs no shuffle, and
// shifting the results back together undoes it.
static void convolve_wide(const taps *used, ip_divisor divisor, int count, uint8_t *restrict target) {
    for (int at = 0; at < count; at += IP_BYTE_LANES) {
        ip_sum_lanes sums[4] = {{0}};
        for (int tap = 0; tap < used->count; tap++) {
            ip_word_lanes samples = (ip_word_lanes)ip_load_bytes(used->samples[tap] + at);
            ip_signed_lanes even = (ip_signed_lanes)(samples & 255), odd = (ip_signed_lanes)(samples >> 8);
            ip_sum_lanes first = (ip_sum_lanes){0} + (uint16_t)used->weights[tap];
            ip_sum_lanes second = (ip_sum_lanes){0} + used->weights[tap] * 65536;
            sums[0] += ip_multiply_add(even, (ip_signed_lanes)first);
            sums[1] += ip_multiply_add(odd, (ip_signed_lanes)first);
            sums[2] += ip_multiply_add(even, (ip_signed_lanes)second);
            sums[3] += ip_multiply_add(odd, (ip_signed_lanes)second);
        }
        int32_t values[4][IP_BYTE_LANES / 4];
        uint32_t results[IP_BYTE_LANES / 4];
        memcpy(values, sums, sizeof values);
#pragma GCC unroll 1 // once unrolled, it would not be vectorised
        for (int lane = 0; lane < IP_BYTE_LANES / 4; lane++)
            results[lane] = ip_convolved(values[0][lane], divisor) | ip_convolved(values[1][lane], divisor) << 8 |
                            ip_convolved(values[2][lane], divisor) << 16 | ip_convolved(values[3][lane], divisor) << 24;
        ip_store_bytes(target + at, ip_load_bytes((const uint8_t *)results), count - at);
    }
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
    const uint8_t *lines[IP_CONVOLVE_MAX_SIDE] = {NULL};
    for (int y = first; y < end; y++) {
        taps used;
        uint8_t *target = ip_row(&task->target, y);
        ip_slide_lines(task, lines, radius, y, first, IP_BORDER_REFLECT);
        find_taps(&used, convolution, lines, shape.channels);
        if (convolution->fits_16_bits)
            convolve_narrow(&used, convolution->divisor, ip_row_bytes(shape), target);
        else
            convolve_wide(&used, convolution->divisor, ip_row_bytes(shape), target);
        if (ip_has_alpha(shape.channels))
            restore_alpha(lines[radius], shape, target);
    }
}
