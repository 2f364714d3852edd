#pragma once

#include "support/naive.h"

// What a colour sample becomes with a factor of 0.
typedef int naive_base(const ip_image *source, int x, int y, int channel, const void *user);

// Pillow's ImageEnhance, with the stage's first value as the factor.
ip_image naive_blend(const ip_image *source, const naive_context *context, naive_base *base, const void *user);
