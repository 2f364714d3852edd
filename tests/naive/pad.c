#include "support/naive.h"

#include <math.h>
#include <string.h>

static int margin(const ip_value *at, int axis, int spare, const char *near, const char *far) {
    if (at->word < 0)
        return (int)at->numbers[axis];
    return strstr(at->text, near) ? 0 : strstr(at->text, far) ? spare : spare / 2;
}

ip_image naive_pad(const ip_image *source, const naive_context *context) {
    const ip_value *values = context->use->values, *at = &values[3];
    ip_color color = values[2].color;
    int border = values[1].integer;
    int framed_width = source->shape.width + 2 * border, framed_height = source->shape.height + 2 * border;
    double width = fmax(framed_width + margin(at, 0, 0, "left", "right"), values[0].width);
    double height = fmax(framed_height + margin(at, 1, 0, "top", "bottom"), values[0].height);
    naive_motion motion = {(int)width, (int)height, .xx = 1, .yy = 1,
                           .fill = {color.red, color.green, color.blue, color.alpha}};
    if (values[4].given) {
        motion.width = (int)fmax(width, round(height * values[4].number));
        motion.height = (int)fmax(height, round(width / values[4].number));
    }
    motion.x0 = -border - margin(at, 0, motion.width - framed_width, "left", "right");
    motion.y0 = -border - margin(at, 1, motion.height - framed_height, "top", "bottom");
    if (source->shape.channels < 3) {
        motion.fill[0] = (uint8_t)((19595 * color.red + 38470 * color.green + 7471 * color.blue + 32768) / 65536);
        motion.fill[1] = color.alpha;
    }
    return naive_move(source, context, motion);
}
