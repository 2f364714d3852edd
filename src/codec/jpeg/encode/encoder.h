// imgpipe's own encoder for baseline JPEG, on processors with AVX2. It gives libjpeg-turbo's bytes.
#pragma once

#include "codec/codec.h"

bool ip_jpeg_encoder_takes(ip_shape shape, const ip_encode_options *options);

// The entropy-coded data, which follows ip_jpeg_write_head. False when memory runs out.
bool ip_jpeg_encode_scan(const ip_image *image, const ip_encode_options *options, ip_arena *arena, ip_bytes *scan);
