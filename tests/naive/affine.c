#include "support/naive_warp.h"

ip_image naive_affine(const ip_image *source, const naive_context *context) {
    return naive_warp(source, context, source->shape, context->use->values[0].numbers);
}
