// The items of a HEIF file that hold metadata.
#pragma once

#include "codec/heif/box.h"

enum { IP_HEIF_MOST_BLOCKS = 16 };

// These point into the file.
typedef struct ip_heif_block {
    bool is_exif;
    const uint8_t *type; // its four letters
    ip_bytes content;
    ip_bytes length; // the number that says how long `content` is
} ip_heif_block;

typedef struct ip_heif_blocks {
    ip_heif_block list[IP_HEIF_MOST_BLOCKS];
    int count;
} ip_heif_blocks;

// `children` are those of `meta`. False when a block lies in pieces or outside the file, or there are too many.
bool ip_heif_find_blocks(ip_bytes file, ip_bytes children, ip_heif_blocks *blocks);
