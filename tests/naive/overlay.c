// This takes the mark as the stage loaded it. The tests of the command check the loading, against Pillow.
#include "overlay/overlay.h"
#include "pipeline/pipeline.h"
#include "support/naive_color.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static int offset(const ip_value *values, int axis, int spare) {
    const ip_value *at = &values[1];
    int margin = values[4].integer;
    static const char *const words[2][2] = {{"left", "right"}, {"top", "bottom"}};
    if (at->word < 0)
        return (int)at->numbers[axis];
    return strstr(at->text, words[axis][0])   ? margin
           : strstr(at->text, words[axis][1]) ? spare - margin
                                              : (int)floor(spare / 2.0);
}

static void lay_on(uint8_t *pixel, const uint8_t *mark) {
    if (mark[3] == 0)
        return;
    int64_t alpha = mark[3] * 255 + pixel[3] * (255 - mark[3]), share = (int64_t)mark[3] * 255 * 255 * 128 / alpha;
    for (int c = 0; c < 3; c++)
        pixel[c] = (uint8_t)((mark[c] * share + pixel[c] * (255 * 128 - share) + 128 * 128) * 257 / (65536 * 128));
    pixel[3] = naive_level((double)alpha / 255);
}

static ip_image scaled(const ip_image *mark, double width, double opacity, const naive_context *context) {
    char text[64];
    snprintf(text, sizeof text, "resize:%.0fx%.0f", width,
             fmax(floor(mark->shape.height * width / mark->shape.width + 0.5), 1));
    ip_pipeline *resize = ip_pipeline_parse(text, &(ip_error){0});
    ip_image resized = naive_for("resize")(mark, &(naive_context){resize->uses, .arena = context->arena});
    ip_pipeline_free(resize);
    ip_image result = naive_image(context, resized.shape);
    for (int y = 0; y < result.shape.height; y++)
        for (int x = 0; x < result.shape.width; x++)
            for (int c = 0; c < 4; c++)
                *naive_at(&result, x, y, c) = naive_level(*naive_at(&resized, x, y, c) * (c == 3 ? opacity : 1));
    return result;
}

ip_image naive_overlay(const ip_image *source, const naive_context *context) {
    const ip_mark *mark = (const ip_mark *)context->use->asset.data;
    const ip_value *values = context->use->values;
    ip_shape shape = source->shape;
    ip_image laid = {(uint8_t *)(mark + 1), (size_t)mark->width * 4, {mark->width, mark->height, 4}};
    if (values[3].given)
        laid = scaled(&laid, fmax(floor(values[3].number * shape.width + 0.5), 1), values[2].number, context);
    int left = offset(values, 0, shape.width - laid.shape.width);
    int top = offset(values, 1, shape.height - laid.shape.height);
    ip_image result = naive_with_channels(source, 4, context);
    for (int y = top; y < top + laid.shape.height; y++)
        for (int x = left; x < left + laid.shape.width; x++)
            if (x >= 0 && x < shape.width && y >= 0 && y < shape.height)
                lay_on(naive_at(&result, x, y, 0), naive_at(&laid, x - left, y - top, 0));
    return naive_with_channels(&result, shape.channels + (mark->in_color && shape.channels < 3 ? 2 : 0), context);
}
