// ICC profiles, and the conversions of what an image cannot hold, CMYK and Lab, with Little CMS.
#pragma once

#include "core/image.h"

// 1, 3 or 4 for a gray, RGB or CMYK profile; 0 for any other, and for bytes that are no profile.
int ip_profile_channels(ip_bytes profile);

// Converts Lab under D50, with a and b centred on 128, to sRGB in place.
bool ip_convert_from_lab(ip_image *image, ip_error *error);

// CMYK pixels, in rows without padding.
typedef struct ip_inks {
    const uint8_t *samples;
    int pixel_bytes; // 4, or 5 with alpha, which is copied
    bool inverted;   // 0 is full ink
} ip_inks;

// Fills an RGB or RGBA image: with sRGB through a CMYK `profile`, else by the plain formula.
bool ip_convert_inks(ip_inks inks, ip_bytes profile, ip_image *image, ip_error *error);
