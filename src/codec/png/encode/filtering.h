// Choosing a filter for each row, in several ways, since none of them is best for all pictures.
#pragma once

#include "codec/png/format.h"
#include "core/arena.h"

// A strategy below IP_PNG_FILTERS is that filter for every row. The others pick the filter that leaves a row with:
enum {
    IP_PNG_LEAST_SUM = IP_PNG_FILTERS,
    IP_PNG_LEAST_ENTROPY,
    IP_PNG_FEWEST_PAIRS, // different pairs of bytes
    IP_PNG_STRATEGIES
};

typedef struct ip_png_rows {
    const uint8_t *first; // a row of zeros stands before it
    size_t row_bytes, pixel_bytes, count;
    uint8_t (*filters)[IP_PNG_STRATEGIES]; // for each row
} ip_png_rows;

// Sets `filters`. False when memory runs out.
bool ip_png_choose_filters(ip_png_rows *rows, ip_arena *arena);

// Writes each row behind its filter's number.
void ip_png_filter_rows(const ip_png_rows *rows, int strategy, uint8_t *stream);
