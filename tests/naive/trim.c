#include "support/naive.h"

#include <stdlib.h>

ip_image naive_trim(const ip_image *source, const naive_context *context) {
    int left = INT32_MAX, top = INT32_MAX, right = -1, bottom = -1;
    for (int y = 0; y < source->shape.height; y++) {
        for (int x = 0; x < source->shape.width; x++) {
            for (int c = 0; c < source->shape.channels; c++) {
                if (abs(*naive_at(source, x, y, c) - *naive_at(source, 0, 0, c)) <= context->use->values[0].integer)
                    continue;
                left = ip_min(left, x), right = ip_max(right, x);
                top = ip_min(top, y), bottom = y;
            }
        }
    }
    if (right < 0)
        return *source;
    return naive_move(source, context,
                      (naive_motion){right - left + 1, bottom - top + 1, .x0 = left, .xx = 1, .y0 = top, .yy = 1});
}
