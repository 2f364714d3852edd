// A round trip through 8-bit hue, saturation and value, in which a turn is 255 and has six sectors.
#pragma once

#include "shared/pixel_map.h"

// Where the exact hue is a whole number, Pillow's rounding errors decide between it and the one below. These floats
// have the same ones.
IP_SHARED int ip_hue_of(ip_pixel pixel, int most, int least) {
    int middle = pixel.red + pixel.green + pixel.blue - most - least;
    // Masks stand for choices, which would keep GCC from vectorising the floats.
    int red = pixel.red == most, green = (pixel.green == most) & ~red, blue = 1 - red - green;
    int following = (pixel.green & -red) | (pixel.blue & -green) | (pixel.red & -blue);
    int side = (following - middle) >> 31 | 1, secondary = 2 * green + 4 * blue + side;
    float sectors = (float)secondary + ip_divided((float)(side * (middle - most)), ip_max(most - least, 1));
    return (int)((ip_divided(sectors, 6) - (float)(secondary >> 31)) * 255);
}

// The level of a colour that is `lack` 255ths of the way from the brightest to the darkest.
IP_SHARED int ip_hsv_level(int value, int saturation, int lack) {
    return value - (int)(((uint32_t)(value * saturation * ip_clamp(lack, 0, 255)) + 255 * 255 / 2) / (255 * 255));
}

IP_SHARED ip_pixel ip_hue_pixel(ip_pixel pixel, int shift) {
    int most = ip_max(pixel.red, ip_max(pixel.green, pixel.blue));
    int least = ip_min(pixel.red, ip_min(pixel.green, pixel.blue));
    int saturation = (int)ip_divided((float)(255 * (most - least)), ip_max(most, 1));
    int place = 6 * ((ip_hue_of(pixel, most, least) + shift) & 255); // a sector is 255
    pixel.red = ip_hsv_level(most, saturation, ip_min(place - 255, 5 * 255 - place));
    pixel.green = ip_hsv_level(most, saturation, ip_max(255 - place, place - 3 * 255));
    pixel.blue = ip_hsv_level(most, saturation, ip_max(3 * 255 - place, place - 5 * 255));
    return pixel;
}

IP_DECLARE_PIXEL_MAP(hue, int, IP_ONLY_IN_COLOR)
