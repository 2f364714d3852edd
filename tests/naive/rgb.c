#include "support/naive_color.h"

ip_image naive_rgb(const ip_image *source, const naive_context *context) {
    return naive_flattened(source, context->background, 3, context);
}
