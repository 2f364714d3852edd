#include "support/naive_window.h"

#include <math.h>

static int weighted_sum(const ip_image *source, int x, int y, int channel, const ip_value *values) {
    if (naive_is_alpha(source, channel))
        return *naive_at(source, x, y, channel);
    int side = (int)sqrt(values[0].count);
    int64_t sum = 0, total = 0;
    for (int tap = 0; tap < values[0].count; tap++) {
        int64_t weight = (int64_t)values[0].numbers[tap];
        sum += weight * naive_mirrored_at(source, x + tap % side - side / 2, y + tap / side - side / 2, channel);
        total += weight;
    }
    return naive_quotient(sum, values[1].given ? values[1].integer : total != 0 ? total : 1);
}

ip_image naive_convolve(const ip_image *source, const naive_context *context) {
    ip_image result = *source;
    for (int round = 0; round < context->use->values[2].integer; round++)
        result = naive_sampled(&result, weighted_sum, context);
    return result;
}
