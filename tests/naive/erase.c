#include "support/naive_warp.h"

#include <math.h>

static int start_of(const ip_value *place, int side, int size) {
    return place->given ? place->integer : size > side ? 0 : (int)rint((side - size) / 2.0);
}

ip_image naive_erase(const ip_image *source, const naive_context *context) {
    const ip_value *values = context->use->values;
    ip_shape shape = source->shape;
    int left = start_of(&values[1], shape.width, values[0].width),
        top = start_of(&values[2], shape.height, values[0].height);
    ip_image result = naive_image(context, shape);
    for (int y = 0; y < shape.height; y++) {
        for (int x = 0; x < shape.width; x++) {
            bool erased = x >= left && x < left + values[0].width && y >= top && y < top + values[0].height;
            for (int c = 0; c < shape.channels; c++)
                *naive_at(&result, x, y, c) =
                    erased ? naive_fill(values[3].color, shape.channels, c) : *naive_at(source, x, y, c);
        }
    }
    return result;
}
