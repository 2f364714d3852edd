// What the plain versions of the stencil stages share.
#pragma once

#include "support/naive.h"

// A sample of the image that goes on beyond its edges by reflection.
int naive_mirrored_at(const ip_image *image, int x, int y, int channel);

// numerator / denominator, halves rounded up, clipped to 0 to 255.
uint8_t naive_quotient(int64_t numerator, int64_t denominator);

bool naive_is_alpha(const ip_image *image, int channel);

// Filters along both axes with 2 * radius + 1 weights, rounds once, and obeys the alpha rule.
ip_image naive_smooth(const ip_image *source, const int *weights, int radius, const naive_context *context);

ip_image naive_gaussian_of(const ip_image *source, double sigma, const naive_context *context);

// The least value in the window of `erode`, or with a `sign` of -1 the greatest.
ip_image naive_extremum(const ip_image *source, int sign, const naive_context *context);

// The image of `sample_at` for every place.
typedef int naive_sampler(const ip_image *source, int x, int y, int channel, const ip_value *values);
ip_image naive_sampled(const ip_image *source, naive_sampler *sample_at, const naive_context *context);
