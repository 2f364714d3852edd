#include "support/naive_window.h"

static int middle_value(const ip_image *source, int x, int y, int channel, const ip_value *values) {
    int radius = values[0].integer, sorted[49] = {0}, count = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
            int value = *naive_at(source, ip_clamp(x + dx, 0, source->shape.width - 1),
                                  ip_clamp(y + dy, 0, source->shape.height - 1), channel);
            int place = count++;
            for (; place > 0 && sorted[place - 1] > value; place--)
                sorted[place] = sorted[place - 1];
            sorted[place] = value;
        }
    return sorted[count / 2];
}

ip_image naive_median(const ip_image *source, const naive_context *context) {
    return naive_sampled(source, middle_value, context);
}
