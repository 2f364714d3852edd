#include "support/naive.h"

ip_image naive_pad(const ip_image *source, const naive_context *context) {
    const ip_value *values = context->use->values;
    ip_color color = values[2].color;
    naive_motion motion = {source->shape.width + 2 * values[1].integer, source->shape.height + 2 * values[1].integer,
                           .xx = 1, .yy = 1, .fill = {color.red, color.green, color.blue, color.alpha}};
    if (motion.width < values[0].width)
        motion.width = values[0].width;
    if (motion.height < values[0].height)
        motion.height = values[0].height;
    motion.x0 = -((motion.width - source->shape.width) / 2);
    motion.y0 = -((motion.height - source->shape.height) / 2);
    if (source->shape.channels < 3) {
        motion.fill[0] = (uint8_t)((19595 * color.red + 38470 * color.green + 7471 * color.blue + 32768) / 65536);
        motion.fill[1] = color.alpha;
    }
    return naive_move(source, context, motion);
}
