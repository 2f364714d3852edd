#include "support/naive_blend.h"

static int the_mean(const ip_image *source, int x, int y, int channel, const void *mean) {
    (void)source, (void)x, (void)y, (void)channel;
    return *(const int *)mean;
}

ip_image naive_contrast(const ip_image *source, const naive_context *context) {
    ip_image grays = naive_for("gray")(source, context);
    int64_t sum = 0, count = (int64_t)source->shape.width * source->shape.height;
    for (int y = 0; y < source->shape.height; y++)
        for (int x = 0; x < source->shape.width; x++)
            sum += *naive_at(&grays, x, y, 0);
    return naive_blend(source, context, the_mean, &(int){(int)((2 * sum + count) / (2 * count))});
}
