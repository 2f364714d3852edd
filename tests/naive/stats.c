#include "support/naive.h"

ip_image naive_stats(const ip_image *source, const naive_context *context) {
    for (int c = 0; c < source->shape.channels; c++) {
        uint64_t *words = context->measurement + 5 * c;
        for (int y = 0; y < source->shape.height; y++) {
            for (int x = 0; x < source->shape.width; x++) {
                uint64_t level = *naive_at(source, x, y, c);
                words[0] += 1;
                words[1] += level;
                words[2] += level * level;
                words[3] = level > words[3] ? level : words[3];
                words[4] = 255 - level > words[4] ? 255 - level : words[4];
            }
        }
    }
    return *source;
}
