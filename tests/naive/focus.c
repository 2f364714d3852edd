#include "support/naive.h"

static int mirrored(int place, int size) {
    return size == 1 ? 0 : place < 0 ? 1 : place == size ? size - 2 : place;
}

static int gray_at(const ip_image *grays, int x, int y) {
    return *naive_at(grays, mirrored(x, grays->shape.width), mirrored(y, grays->shape.height), 0);
}

ip_image naive_focus(const ip_image *source, const naive_context *context) {
    ip_image grays = naive_for("gray")(source, context);
    for (int y = 0; y < source->shape.height; y++) {
        for (int x = 0; x < source->shape.width; x++) {
            int64_t value = gray_at(&grays, x - 1, y) + gray_at(&grays, x + 1, y) + gray_at(&grays, x, y - 1) +
                            gray_at(&grays, x, y + 1) - 4 * gray_at(&grays, x, y);
            context->measurement[0] += 1;
            context->measurement[1] += (uint64_t)value;
            context->measurement[2] += (uint64_t)(value * value);
        }
    }
    return *source;
}
