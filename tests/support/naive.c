#include "support/naive.h"

#include <stdlib.h>

ip_image naive_image(const naive_context *context, ip_shape shape) {
    ip_image image = ip_image_at(ip_arena_take_zeroed(context->arena, ip_image_bytes(shape)), shape);
    if (!image.pixels)
        abort();
    return image;
}
