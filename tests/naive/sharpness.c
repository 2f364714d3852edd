#include "support/naive_blend.h"

static int smoothed(const ip_image *source, int x, int y, int channel, const void *unused) {
    (void)unused;
    if (x == 0 || y == 0 || x == source->shape.width - 1 || y == source->shape.height - 1)
        return *naive_at(source, x, y, channel);
    double sum = 0;
    for (int down = -1; down <= 1; down++)
        for (int across = -1; across <= 1; across++)
            sum += (down || across ? 1 : 5) * *naive_at(source, x + across, y + down, channel);
    return (int)(sum / 13 + 0.5);
}

ip_image naive_sharpness(const ip_image *source, const naive_context *context) {
    return naive_blend(source, context, smoothed, NULL);
}
