// PNG files for the readers' tests, with deflate streams that no ordinary compressor would write.
#pragma once

#include "codec/png/format.h"
#include "support/pngs.h"

typedef struct png_parts {
    int width, height, color_type;
    ip_bytes palette, alphas; // each becomes a chunk unless it is empty
    ip_bytes zlib_stream;
    size_t chunk_bytes; // of each IDAT
    int depth;          // 0 for 8
} png_parts;

ip_bytes png_of_parts(png_parts parts, ip_arena *arena);

// A valid zlib stream of `rows` filtered rows: random tokens in stored, fixed and dynamic blocks of any size, with
// random codes of up to 15 bits.
ip_bytes random_zlib_stream(test_random *random, int row_bytes, int rows, ip_arena *arena);

// 8 bits a sample, without a palette, and about `bytes` of pixels at most.
png_parts random_png_parts(test_random *random, int bytes, ip_arena *arena);

// `kind` counts through palettes of each depth with and without alphas, gray of each depth with and without a
// transparent level, and RGB with a transparent colour. Some pixels have that colour.
enum { COLORED_PNG_KINDS = 17 };
png_parts colored_png_parts(test_random *random, int kind, int width, int height, ip_arena *arena);

// The parts with one fault in the stream or the size. A few such faults are harmless.
png_parts damaged_png_parts(test_random *random, png_parts parts, ip_arena *arena);
