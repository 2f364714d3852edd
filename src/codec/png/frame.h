// What stands around the image data, for samples that are not stored as the image holds them.
#pragma once

#include "codec/png/chunks.h"

typedef struct ip_png_storage {
    ip_png_ihdr ihdr;
    ip_bytes colors, transparency; // the contents of PLTE and tRNS
    ip_bytes background;           // restates the content of a bKGD among the remarks
    bool packs_hard;               // the profile
    bool packs_xmp;
    ip_bytes profile; // the content of an iCCP that holds the metadata's profile, in case that is smaller
} ip_png_storage;

// Points into `palette`, which may be NULL.
ip_png_storage ip_png_storage_of(ip_shape shape, int channels, int bits, const struct ip_palette *palette);

// As ip_png_frame.
bool ip_png_frame_stored(const ip_png_storage *storage, const ip_metadata *metadata, ip_arena *arena, ip_encoded *file,
                         ip_error *error);

// The content of the first sound chunk of that type; without data when there is none.
ip_bytes ip_png_find_chunk(ip_bytes chunks, const char *type);
