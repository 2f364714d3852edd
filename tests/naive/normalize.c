#include "support/naive.h"

#include <math.h>
#include <string.h>

static double half_value(int bits) {
    return bits < 1024 ? ldexp(bits, -24) : ldexp(1024 + bits % 1024, bits / 1024 - 25);
}

// Halves grow with their bits, so the nearest can be searched for.
static uint16_t nearest_half(float value) {
    int below = 0;
    for (int step = 1 << 14; step > 0; step /= 2)
        if (below + step < 0x7C00 && half_value(below + step) <= fabsf(value))
            below += step;
    double middle = (half_value(below) + half_value(below + 1)) / 2;
    int bits = below + (fabsf(value) > middle || (fabsf(value) == middle && below % 2));
    return (uint16_t)(signbit(value) ? bits + 0x8000 : bits);
}

ip_image naive_normalize(const ip_image *source, const naive_context *context) {
    const ip_value *mean = &context->use->values[0], *std = &context->use->values[1];
    ip_shape shape = source->shape;
    if ((mean->count > 1 && mean->count != shape.channels) || (std->count > 1 && std->count != shape.channels))
        return (ip_image){0};
    shape.sample = strcmp(context->use->values[2].text, "f16") == 0 ? IP_F16 : IP_F32;
    ip_image result = naive_image(context, shape);
    for (int c = 0; c < shape.channels; c++) {
        float floats[256];
        uint16_t halves[256];
        for (int v = 0; v < 256; v++) {
            floats[v] = (float)v / 255.0F - (float)mean->numbers[mean->count > 1 ? c : 0];
            floats[v] /= (float)std->numbers[std->count > 1 ? c : 0];
            halves[v] = nearest_half(floats[v]);
        }
        for (int y = 0; y < shape.height; y++) {
            void *row = result.pixels + (size_t)y * result.stride;
            for (int x = 0; x < shape.width; x++)
                if (shape.sample == IP_F16)
                    ((uint16_t *)row)[x * shape.channels + c] = halves[*naive_at(source, x, y, c)];
                else
                    ((float *)row)[x * shape.channels + c] = floats[*naive_at(source, x, y, c)];
        }
    }
    return result;
}
