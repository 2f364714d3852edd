// What the plain versions of the colour stages have in common.
#pragma once

#include "support/naive.h"

// Halves round up, and the result is clipped to 0 to 255.
uint8_t naive_level(double value);

// Channel 0 to 3 of a pixel as if the image were RGBA.
int naive_rgba(const ip_image *image, int x, int y, int channel);

ip_image naive_with_channels(const ip_image *source, int channels, const naive_context *context);

// Lays the image on a colour, and gives it `channels` channels: 1 or 3.
ip_image naive_flattened(const ip_image *source, ip_color background, int channels, const naive_context *context);

// Fills a colour channel's 256 levels, knowing how often each occurs in it.
typedef void naive_curve(const double *counts, const ip_value *values, double *levels);

// Sends each colour channel through its curve.
ip_image naive_tone(const ip_image *source, const naive_context *context, naive_curve *curve);
