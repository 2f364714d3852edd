// The rectangles that random stages cut out or erase.
#pragma once

#include "pipeline/draw.h"

// As in torchvision, a rectangle that does not fit is drawn again, this often.
enum { IP_PATCH_ATTEMPTS = 10 };

// Whole numbers, which may be 0 or far larger than the image.
typedef struct ip_patch_sides {
    double numerator, denominator; // of the ratio
} ip_patch_sides;

// Of a share of the image's area, drawn evenly from `scale`, and a ratio, drawn evenly in its logarithm.
ip_patch_sides ip_draw_patch_sides(ip_drawing *drawing, ip_shape image, const ip_value *scale, const ip_value *ratio);

// Anywhere within the image, which must hold it.
ip_rect ip_draw_patch_place(ip_drawing *drawing, ip_shape image, int width, int height);

void ip_write_drawn_crop(ip_drawing *drawing, ip_rect patch);
