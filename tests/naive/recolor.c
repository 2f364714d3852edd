#include "support/naive_color.h"

#include <math.h>

ip_image naive_recolor(const ip_image *source, const naive_context *context) {
    const ip_value *matrix = &context->use->values[0];
    int columns = matrix->count / 3;
    ip_image result = naive_with_channels(source, source->shape.channels % 2 ? 3 : 4, context);
    for (int y = 0; y < source->shape.height; y++) {
        for (int x = 0; x < source->shape.width; x++) {
            for (int c = 0; c < 3; c++) {
                double sum = 0;
                for (int k = 0; k < columns; k++)
                    sum += floor(matrix->numbers[c * columns + k] * 65536 + 0.5) / 65536 *
                           (k < 3 ? naive_rgba(source, x, y, k) : 1);
                *naive_at(&result, x, y, c) = naive_level(sum);
            }
        }
    }
    return result;
}
