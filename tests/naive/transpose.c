#include "support/naive.h"

ip_image naive_transpose(const ip_image *source, const naive_context *context) {
    return naive_move(source, context, (naive_motion){source->shape.height, source->shape.width, .xy = 1, .yx = 1});
}
