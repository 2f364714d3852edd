// The fourteen operations that TrivialAugment and RandAugment choose from.
#pragma once

#include "pipeline/draw.h"

enum { IP_STRONGEST_MAGNITUDE = 30 };

// What the operations do at the strongest magnitude.
typedef struct ip_augment_limits {
    double shear, shift_x, shift_y, degrees, enhancement;
    int lost_bits;
} ip_augment_limits;

// One of the operations, in either direction.
void ip_draw_augmentation(ip_drawing *drawing, const ip_augment_limits *limits, int magnitude, const char *filter);
