// For the PNG tests and benchmarks: plain libpng as the reference, and hard pictures.
#pragma once

#include "codec/png/png.h"
#include "support/file_bytes.h"
#include "support/random.h"

// 8-bit pixels as libpng expands them, with 16-bit samples rounded here. False when libpng refuses the file.
bool reference_png_decode(ip_bytes file, ip_arena *arena, ip_image *image);

// `filters` is libpng's mask of the filters to choose from.
enum { ALL_PNG_FILTERS = 0xF8 };
ip_bytes reference_png_encode(const ip_image *image, int level, int filters, ip_arena *arena);

bool same_samples(const ip_image *a, const ip_image *b);

// Pictures whose Paeth residuals are chosen to be hard on the encoder.
typedef enum png_residuals {
    RESIDUALS_SKEWED,  // each value half as likely as the one before, which needs length-limited codes
    RESIDUALS_RUNS,    // zeros in runs of every length and alignment
    RESIDUALS_BOUNDS,  // zeros, ones, and a few values at the edge of a power of two that a sample will miss
    RESIDUALS_BURSTS,  // small values with stretches of the rarest ones, whose codes overflow a machine word
    RESIDUALS_REPEATS, // any value, up to 20 times in a row
    RESIDUALS_COUNT,
} png_residuals;

// `kind` below CONTENT_COUNT is a test_content; the next RESIDUALS_COUNT are the above.
enum { PNG_PICTURE_KINDS = CONTENT_COUNT + RESIDUALS_COUNT };
ip_image png_picture(test_random *random, int width, int height, int channels, int kind, ip_arena *arena);

// The same with a random shape of up to about `bytes`, often a thin one.
ip_image any_png_picture(test_random *random, int bytes, int kind, ip_arena *arena);
