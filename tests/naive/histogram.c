#include "support/naive.h"

ip_image naive_histogram(const ip_image *source, const naive_context *context) {
    for (int y = 0; y < source->shape.height; y++)
        for (int x = 0; x < source->shape.width; x++)
            for (int c = 0; c < source->shape.channels; c++)
                context->measurement[256 * c + *naive_at(source, x, y, c)]++;
    return *source;
}
