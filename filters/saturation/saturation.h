#pragma once

#include "gray/gray.h"
#include "shared/pixel_map.h"

IP_SHARED int ip_saturated(int level, float gray, float factor) {
    return ip_clamp((int)(gray + factor * ((float)level - gray)), 0, 255);
}

IP_SHARED ip_pixel ip_saturation_pixel(ip_pixel pixel, float factor) {
    float gray = (float)(int)ip_gray_of(pixel.red, pixel.green, pixel.blue);
    pixel.red = ip_saturated(pixel.red, gray, factor);
    pixel.green = ip_saturated(pixel.green, gray, factor);
    pixel.blue = ip_saturated(pixel.blue, gray, factor);
    return pixel;
}

IP_DECLARE_PIXEL_MAP(saturation, float, IP_ONLY_IN_COLOR)
