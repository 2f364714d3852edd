// imgpipe's own encoder for baseline JPEG, on processors with AVX2. It gives libjpeg-turbo's bytes.
#pragma once

#include "codec/codec.h"
#include "codec/jpeg/coding.h"
#include "codec/jpeg/fitted_codes.h"

bool ip_jpeg_encoder_takes(ip_shape shape, const ip_encode_options *options, const ip_jpeg_coding *coding);

// The entropy-coded data, which follows ip_jpeg_write_head. With `fitted` it has Huffman tables of its own, which go
// there. False when memory runs out.
bool ip_jpeg_encode_scan(const ip_image *image, ip_isa isa, const ip_jpeg_coding *coding, ip_jpeg_fitted_codes *fitted,
                         ip_arena *arena, ip_bytes *scan);
