#include "support/naive.h"

#include <string.h>

ip_image naive_flip(const ip_image *source, const naive_context *context) {
    int width = source->shape.width, height = source->shape.height;
    if (strcmp(context->use->values[0].text, "vertical") == 0)
        return naive_move(source, context, (naive_motion){width, height, .xx = 1, .y0 = height - 1, .yy = -1});
    return naive_move(source, context, (naive_motion){width, height, .x0 = width - 1, .xx = -1, .yy = 1});
}
