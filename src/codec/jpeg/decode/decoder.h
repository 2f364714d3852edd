// imgpipe's own decoder for regular baseline and progressive JPEG, on processors with AVX2. It gives libjpeg-turbo's
// pixels, row by row from the top. It judges nothing: whatever it declines or finds irregular goes to libjpeg-turbo.
#pragma once

#include "core/image.h"
#include "core/isa.h"

typedef struct ip_jpeg_decoder ip_jpeg_decoder;

// NULL when it declines the file, or memory runs out. Only the pixels in `wanted` will be right.
ip_jpeg_decoder *ip_jpeg_decoder_open(ip_bytes file, ip_shape shape, ip_rect wanted, ip_isa isa, ip_arena *arena);

// Writes rows [first, end), which lie below all earlier ones. A colour file gives a target of one channel what the
// `gray` stage would. After something irregular it writes nothing.
void ip_jpeg_decoder_read(ip_jpeg_decoder *decoder, const ip_image *target, int first, int end);

// Checks the rest of the file. Unless this is true, the rows that were read are worthless.
bool ip_jpeg_decoder_finish(ip_jpeg_decoder *decoder);
