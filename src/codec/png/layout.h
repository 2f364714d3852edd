// Which files imgpipe's own readers take, on either device: 8 bits a sample, not interlaced, with chunks in good order.
#pragma once

#include "codec/png/chunks.h"

IP_BEGIN_C

enum { IP_PNG_PALETTE_COLORS = 256 };

typedef struct ip_png_layout {
    ip_png_ihdr ihdr;
    ip_bytes image_chunks; // all IDAT chunks, whole; their CRCs are not yet checked
    size_t image_chunk_count;
    ip_bytes palette, alphas;
} ip_png_layout;

// False for any other file.
bool ip_png_find_layout(ip_bytes file, ip_png_layout *found);

IP_END_C
