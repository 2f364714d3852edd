#include "support/naive_color.h"

ip_image naive_rgb(const ip_image *source, const naive_context *context) {
    if (context->use->values[0].word == 1)
        return naive_with_channels(source, 3, context);
    return naive_flattened(source, context->background, 3, context);
}
