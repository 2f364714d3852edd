#include "support/naive.h"

ip_image naive_gray(const ip_image *source, const naive_context *context) {
    ip_shape shape = source->shape;
    if (shape.channels < 3)
        return *source;
    shape.channels -= 2;
    ip_image target = naive_image(context, shape);
    for (int y = 0; y < shape.height; y++) {
        for (int x = 0; x < shape.width; x++) {
            const uint8_t *pixel = naive_at(source, x, y, 0);
            *naive_at(&target, x, y, 0) =
                (uint8_t)((19595 * pixel[0] + 38470 * pixel[1] + 7471 * pixel[2] + 32768) / 65536);
            if (shape.channels == 2)
                *naive_at(&target, x, y, 1) = pixel[3];
        }
    }
    return target;
}
