// Which files imgpipe's own readers take, on either device: up to 8 bits a sample, not interlaced, with chunks in good
// order.
#pragma once

#include "codec/png/chunks.h"
#include "codec/png/colors.h"

IP_BEGIN_C

typedef struct ip_png_layout {
    ip_png_ihdr ihdr;
    ip_bytes image_chunks; // all IDAT chunks, whole; their CRCs are not yet checked
    size_t image_chunk_count;
    ip_bytes palette, transparency; // the contents of PLTE and tRNS
} ip_png_layout;

// False for any other file. To make one channel of a palette image is to keep its indices, so its tables are left out.
bool ip_png_find_layout(ip_bytes file, int channels, ip_png_layout *found);

// The rows as the filters see them. Where a byte holds several pixels, it counts as one.
ip_shape ip_png_stored_shape(const ip_png_layout *layout);

// Whether those rows are not yet the pixels.
bool ip_png_needs_colors(const ip_png_layout *layout);
void ip_png_make_colors(const ip_png_layout *layout, ip_png_colors *colors);

IP_END_C
