// Pixels through libpng. Metadata never passes through it.
#pragma once

#include "codec/codec.h"

// Reads any kind of PNG, and gives the verdict on a damaged one. It may lower the image's channel count.
bool ip_libpng_decode(ip_bytes file, ip_arena *arena, ip_image *image, ip_error *error);

// The IDAT chunks for zlib's `level`.
bool ip_libpng_encode(const ip_image *image, int level, ip_arena *arena, ip_bytes *body, ip_error *error);
