#include "support/naive.h"

#include <math.h>

ip_image naive_crop(const ip_image *source, const naive_context *context) {
    const ip_value *values = context->use->values;
    const int sizes[] = {source->shape.width, source->shape.height}, wanted[] = {values[0].width, values[0].height};
    int start[2];
    for (int axis = 0; axis < 2; axis++) {
        double half = (sizes[axis] - wanted[axis]) / 2.0;
        double rounded = values[3].word == 1 ? floor(half) : half < 0 ? ceil(half) : rint(half);
        start[axis] = values[1 + axis].given ? values[1 + axis].integer : (int)rounded;
    }
    return naive_move(source, context,
                      (naive_motion){wanted[0], wanted[1], .x0 = start[0], .xx = 1, .y0 = start[1], .yy = 1});
}
