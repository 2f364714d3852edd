// Removing alpha and turning gray into RGB, for the stages that need a certain set of channels.
#pragma once

#include "shared/pixel_map.h"

// (top * share + bottom * (255 - share)) / 255, rounded.
IP_SHARED int ip_mixed(int top, int bottom, int share) {
    return ((top * share + bottom * (255 - share) + 128) * 257) >> 16;
}

IP_SHARED ip_pixel ip_flatten_pixel(ip_pixel pixel, ip_pixel background) {
    pixel.red = ip_mixed(pixel.red, background.red, pixel.alpha);
    pixel.green = ip_mixed(pixel.green, background.green, pixel.alpha);
    pixel.blue = ip_mixed(pixel.blue, background.blue, pixel.alpha);
    return pixel;
}

IP_SHARED ip_pixel ip_flatten_gray_pixel(ip_pixel pixel, ip_pixel background) {
    return ip_flatten_pixel(pixel, background);
}

IP_SHARED ip_pixel ip_gray_to_rgb_pixel(ip_pixel pixel, char unused) {
    (void)unused;
    return pixel;
}

IP_DECLARE_PIXEL_MAP(flatten, ip_pixel, 0x0303)
IP_DECLARE_PIXEL_MAP(flatten_gray, ip_pixel, 0x0100)
IP_DECLARE_PIXEL_MAP(gray_to_rgb, char, 0x3400)

IP_BEGIN_C

IP_DECLARE_16(flatten);
IP_DECLARE_16(flatten_gray);
IP_DECLARE_16(gray_to_rgb);

// Adds nothing for an image without alpha. Gray stays gray on a gray background, unless `as_rgb` is set.
bool ip_add_flatten(ip_planner *planner, ip_color background, bool as_rgb, ip_error *error);

// Adds nothing for an image in colour. Alpha stays.
bool ip_add_gray_to_rgb(ip_planner *planner, ip_error *error);

IP_END_C
