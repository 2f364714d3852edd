// New scans from a JPEG's coefficients, without a step through pixels. The files that go in and out are whole, and the
// one that goes in is known to decode. `result` stays empty where libjpeg-turbo declines.
#pragma once

#include "codec/codec.h"

// In the order in which they are applied to the stored picture.
typedef struct ip_jpeg_move {
    ip_rect area; // it starts on the grid of blocks, and ends on it too along a mirrored axis
    bool crops;   // that is not the whole picture
    bool mirrors_x, mirrors_y;
    bool transposes;
} ip_jpeg_move;

// Sequential scans get the standard's tables.
bool ip_jpeg_move_coefficients(ip_bytes file, ip_jpeg_move move, bool progressive, ip_arena *arena, ip_bytes *result,
                               ip_error *error);

// With Huffman tables that are made for the picture.
bool ip_jpeg_recode_coefficients(ip_bytes file, bool progressive, ip_arena *arena, ip_bytes *result, ip_error *error);
