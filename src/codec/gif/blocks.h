// A GIF's blocks. They are walked here, because giflib stops at the stray bytes that browsers pass over.
#pragma once

#include "codec/pages/list.h"
#include "codec/palette.h"

enum { IP_GIF_SCREEN_SIZE = 13, IP_GIF_DESCRIPTOR_SIZE = 10 };

typedef struct ip_gif {
    ip_frame first;
    int frames;
    bool has_trailer;
    ip_bytes rest; // after that
    ip_bytes profile_blocks, xmp;
} ip_gif;

// Adds each frame to `pages`, unless that is NULL.
bool ip_gif_walk(ip_bytes file, ip_pages *pages, ip_gif *found, ip_error *error);

void ip_gif_palette_of(const ip_frame *frame, ip_palette *palette);
