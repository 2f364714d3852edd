// PNG: ip_read_header, ip_decode and ip_encode for this one format.
#pragma once

#include "codec/codec.h"

IP_BEGIN_C

// Fills in all the metadata, wherever it stands in the file, but leaves the orientation in `exif` to the caller.
bool ip_png_read_header(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                        ip_error *error);

bool ip_png_decode(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header, ip_image *image,
                   ip_error *error);

bool ip_png_encode(const ip_image *image, const ip_metadata *metadata, const ip_encode_options *options,
                   ip_arena *arena, ip_encoded *file, ip_error *error);

bool ip_png_encode_optimized(const ip_image *image, const ip_metadata *metadata, ip_arena *arena, ip_encoded *file,
                             ip_error *error);

bool ip_png_repack(const ip_original *original, const ip_metadata *metadata, const ip_encode_options *options,
                   ip_arena *arena, ip_encoded *file, ip_error *error);

// Sets `head` and `tail`: everything around a body of whole IDAT chunks.
bool ip_png_frame(ip_shape shape, const ip_metadata *metadata, ip_arena *arena, ip_encoded *file, ip_error *error);

IP_END_C
