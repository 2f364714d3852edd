#include "support/naive.h"

#include <stdlib.h>

ip_image naive_image(const naive_context *context, ip_shape shape) {
    ip_image image = ip_image_at(ip_arena_take_zeroed(context->arena, ip_image_bytes(shape)), shape);
    if (!image.pixels)
        abort();
    return image;
}

ip_image naive_move(const ip_image *source, const naive_context *context, naive_motion motion) {
    ip_shape shape = {.width = motion.width, .height = motion.height, .channels = source->shape.channels};
    ip_image target = naive_image(context, shape);
    for (int y = 0; y < shape.height; y++) {
        for (int x = 0; x < shape.width; x++) {
            int from_x = motion.x0 + motion.xx * x + motion.xy * y, from_y = motion.y0 + motion.yx * x + motion.yy * y;
            bool inside = from_x >= 0 && from_x < source->shape.width && from_y >= 0 && from_y < source->shape.height;
            for (int c = 0; c < shape.channels; c++)
                *naive_at(&target, x, y, c) = inside ? *naive_at(source, from_x, from_y, c) : motion.fill[c];
        }
    }
    return target;
}
