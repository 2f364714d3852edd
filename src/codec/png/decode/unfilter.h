// Undoing PNG's row filters on a band of rows at once.
#pragma once

#include "core/isa.h"

enum { IP_PNG_BAND_ROWS = 32 };

typedef struct ip_png_band {
    const uint8_t *filtered; // rows of a valid filter type and `row_bytes` bytes
    int rows, row_bytes, pixel_bytes;
    const uint8_t *above; // the finished row above the band, with an image's slack; NULL at the top
    uint8_t *target;
    size_t stride;
} ip_png_band;

typedef void ip_png_unfilterer(const ip_png_band *band);
IP_DECLARE_VARIANTS(ip_png_unfilterer, ip_png_unfilter);
