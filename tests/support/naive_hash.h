// What the plain versions of the perceptual hashes have in common.
#pragma once

#include "support/naive.h"

ip_image naive_small_gray(const ip_image *source, int width, int height, const naive_context *context);

// Appends a bit to the measurement.
void naive_add_hash_bit(bool set, const naive_context *context);
