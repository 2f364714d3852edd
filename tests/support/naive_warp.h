#pragma once

#include "support/naive.h"

uint8_t naive_fill(ip_color color, int channels, int channel);

// The stage's second and third values are the filter and the colour.
ip_image naive_warp(const ip_image *source, const naive_context *context, ip_shape shape, const double *matrix);
