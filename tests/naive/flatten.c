#include "support/naive_color.h"

ip_image naive_flatten(const ip_image *source, const naive_context *context) {
    ip_color color = context->use->values[0].given ? context->use->values[0].color : context->background;
    if (source->shape.channels % 2)
        return *source;
    bool gray = source->shape.channels == 2 && color.red == color.green && color.green == color.blue;
    return naive_flattened(source, color, gray ? 1 : 3, context);
}
