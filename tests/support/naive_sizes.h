#pragma once

#include "support/naive.h"

// The width and height to which `resize` scales an image, and those of the centre that it keeps.
void naive_resize_sizes(const ip_value *values, ip_shape shape, int64_t *size, int64_t *kept);
