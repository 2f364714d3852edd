#include "support/naive.h"

#include <stdlib.h>

ip_image naive_rotate(const ip_image *source, const naive_context *context) {
    ip_image image = *source;
    for (long left = strtol(context->use->values[0].text, NULL, 10); left > 0; left -= 90) {
        int width = image.shape.width, height = image.shape.height;
        image = naive_move(&image, context, (naive_motion){height, width, .xy = 1, .y0 = height - 1, .yx = -1});
    }
    return image;
}
