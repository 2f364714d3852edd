// The fast reader, for files of up to 8 bits a sample that are not interlaced.
#pragma once

#include "codec/codec.h"

// False leaves the file to libpng, with the image's contents undefined: it is of another kind or in any way irregular,
// or memory ran out.
bool ip_png_decode_fast(ip_bytes file, ip_isa isa, ip_arena *arena, const ip_image *image);

// About what it takes from the arena.
size_t ip_png_fast_decoder_bytes(ip_shape shape);
