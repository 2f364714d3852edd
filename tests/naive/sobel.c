#include "support/naive_window.h"

#include <stdlib.h>

static int gradient(const ip_image *source, int x, int y, int channel, const ip_value *values) {
    (void)values;
    if (naive_is_alpha(source, channel))
        return *naive_at(source, x, y, channel);
    int gx = 0, gy = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            int value = naive_mirrored_at(source, x + dx, y + dy, channel);
            gx += dx * (dy == 0 ? 2 : 1) * value;
            gy += dy * (dx == 0 ? 2 : 1) * value;
        }
    return ip_min(abs(gx) + abs(gy), 255);
}

ip_image naive_sobel(const ip_image *source, const naive_context *context) {
    return naive_sampled(source, gradient, context);
}
