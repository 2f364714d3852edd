// The constants are an int: the level that becomes 255 in a colour. Alpha always runs to 65535.
#pragma once

#include "shared/pixel_16.h"

IP_BEGIN_C

// round(255 * level / white), halves up. The quotient's floats are exact or far enough from a whole number.
IP_SHARED uint8_t ip_reduced(int level, int white) {
    int dividend = 255 * ip_min(level, white) + white / 2;
    return (uint8_t)(int)((float)dividend / (float)white);
}

IP_SHARED void ip_depth_16(const ip_task *task, int x, int y, int channels) {
    int white = *(const int *)task->constants;
    for (int c = 0; c < channels; c++)
        ip_row(&task->target, y)[(ptrdiff_t)x * channels + c] =
            ip_reduced(ip_pixel_16(&task->source, x, y, channels)[c], ip_is_alpha(c, channels) ? IP_WHITE_16 : white);
}

IP_DECLARE_16(depth);

IP_END_C
