// This takes the mark as the stage loaded it. The tests of the command check the loading, against Pillow.
#include "overlay/overlay.h"
#include "support/naive_color.h"

#include <math.h>
#include <string.h>

static int offset(const ip_value *at, int axis, int spare) {
    static const char *const words[2][2] = {{"left", "right"}, {"top", "bottom"}};
    if (at->word < 0)
        return (int)at->numbers[axis];
    return strstr(at->text, words[axis][0]) ? 0 : strstr(at->text, words[axis][1]) ? spare : (int)floor(spare / 2.0);
}

static void lay_on(uint8_t *pixel, const uint8_t *mark) {
    if (mark[3] == 0)
        return;
    int64_t alpha = mark[3] * 255 + pixel[3] * (255 - mark[3]), share = (int64_t)mark[3] * 255 * 255 * 128 / alpha;
    for (int c = 0; c < 3; c++)
        pixel[c] = (uint8_t)((mark[c] * share + pixel[c] * (255 * 128 - share) + 128 * 128) * 257 / (65536 * 128));
    pixel[3] = naive_level((double)alpha / 255);
}

ip_image naive_overlay(const ip_image *source, const naive_context *context) {
    const ip_mark *mark = (const ip_mark *)context->use->asset.data;
    ip_shape shape = source->shape;
    int left = offset(&context->use->values[1], 0, shape.width - mark->width);
    int top = offset(&context->use->values[1], 1, shape.height - mark->height);
    ip_image result = naive_with_channels(source, 4, context);
    const uint8_t *pixel = (const uint8_t *)(mark + 1);
    for (int y = top; y < top + mark->height; y++)
        for (int x = left; x < left + mark->width; x++, pixel += 4)
            if (x >= 0 && x < shape.width && y >= 0 && y < shape.height)
                lay_on(naive_at(&result, x, y, 0), pixel);
    return naive_with_channels(&result, shape.channels + (mark->in_color && shape.channels < 3 ? 2 : 0), context);
}
