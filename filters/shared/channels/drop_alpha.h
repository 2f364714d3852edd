// Forgetting alpha, which leaves the colours that it hid.
#pragma once

#include "shared/pixel_map.h"

IP_SHARED ip_pixel ip_drop_alpha_pixel(ip_pixel pixel, char unused) {
    (void)unused;
    return pixel;
}

IP_DECLARE_PIXEL_MAP(drop_alpha, char, 0x0103)

IP_BEGIN_C

IP_DECLARE_16(drop_alpha);

// Adds nothing for an image without alpha.
bool ip_add_drop_alpha(ip_planner *planner, ip_error *error);

IP_END_C
