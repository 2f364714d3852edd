#pragma once

#include "pipeline/operation.h"

IP_BEGIN_C

// A number with 16 fractional bits is kept as (high << IP_RECOLOR_LOW_BITS) + low. Both parts fit 16 bits, which both
// devices multiply fastest, and neither sum of products can overflow.
enum { IP_RECOLOR_BITS = 16, IP_RECOLOR_LOW_BITS = 10, IP_RECOLOR_LIMIT = 510 };

typedef struct ip_color_row {
    int16_t high[4], low[4]; // for red, green and blue; the fourth is 0
    int32_t offset;          // with the half that rounds
} ip_color_row;

typedef struct ip_color_matrix {
    ip_color_row rows[3];
} ip_color_matrix;

// From the two sums of products, the second with the offset in it, to a level that is not yet clipped. A macro, so that
// it takes vectors too.
#define IP_RECOLORED(high, low) (((high) + ((low) >> IP_RECOLOR_LOW_BITS)) >> (IP_RECOLOR_BITS - IP_RECOLOR_LOW_BITS))

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_recolor_rows);
ip_gpu_launcher ip_recolor_launch;

IP_END_C
