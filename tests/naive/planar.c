#include "support/naive.h"

#include <string.h>

ip_image naive_planar(const ip_image *source, const naive_context *context) {
    ip_shape shape = source->shape;
    shape.layout = IP_PLANAR;
    ip_image target = naive_image(context, shape);
    size_t size = (size_t)ip_sample_bytes(shape.sample);
    for (int c = 0; c < shape.channels; c++)
        for (int y = 0; y < shape.height; y++)
            for (size_t x = 0; x < (size_t)shape.width; x++)
                memcpy(ip_row(&target, c * shape.height + y) + x * size,
                       ip_row(source, y) + (x * shape.channels + c) * size, size);
    return target;
}
