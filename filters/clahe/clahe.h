// Contrast-limited equalisation in OpenCV's arithmetic: a table for each tile, and a blend of the four nearest.
#pragma once

#include "pipeline/stage.h"

#include <math.h>

IP_BEGIN_C

// The tiles may reach past the right and the bottom edge, where the image is reflected.
typedef struct ip_clahe {
    int tiles, tile_width, tile_height;
    int levels;
    uint32_t most_count; // of a level in a tile
    float per_tile_width, per_tile_height, levels_per_count;
} ip_clahe;

// What the limit cut off goes back to all levels, and its remainder to evenly spaced ones.
typedef struct ip_clahe_spread {
    uint32_t to_each, spacing, remainder;
} ip_clahe_spread;

IP_SHARED ip_clahe_spread ip_clahe_spread_of(const ip_clahe *clahe, uint32_t excess) {
    uint32_t levels = (uint32_t)clahe->levels, remainder = excess % levels;
    ip_clahe_spread spread = {excess / levels, remainder ? levels / remainder : 1, remainder};
    return spread;
}

IP_SHARED uint32_t ip_clahe_limited(const ip_clahe *clahe, uint32_t count) {
    return count < clahe->most_count ? count : clahe->most_count;
}

// Halves go to the even side.
IP_SHARED int ip_clahe_rounded(const ip_clahe *clahe, float level) {
    return ip_min((int)(level + 0x1p23F) - (1 << 23), clahe->levels - 1);
}

// `limited` is the sum of the limited counts up to this level.
IP_SHARED int ip_clahe_entry(const ip_clahe *clahe, ip_clahe_spread spread, uint32_t level, uint32_t limited) {
    uint32_t spaced = level / spread.spacing + 1;
    uint32_t count = limited + (level + 1) * spread.to_each + (spaced < spread.remainder ? spaced : spread.remainder);
    return ip_clahe_rounded(clahe, (float)count * clahe->levels_per_count);
}

// The tiles whose centres lie on either side of a row or column, and the second one's share.
typedef struct ip_clahe_between {
    int first, second;
    float share;
} ip_clahe_between;

IP_SHARED ip_clahe_between ip_clahe_tiles_at(const ip_clahe *clahe, int place, float per_tile) {
    float position = (float)place * per_tile - 0.5F, whole = floorf(position);
    ip_clahe_between between = {ip_max((int)whole, 0), ip_min((int)whole + 1, clahe->tiles - 1), position - whole};
    return between;
}

IP_SHARED float ip_clahe_mixed(float first, float second, float share) {
    return first * (1 - share) + second * share;
}

// The CPU holds two rows of tables at a time, and counts into several histograms while they are small.
enum { IP_CLAHE_CPU_COUNTS = 65536 };

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_clahe_rows);
ip_gpu_launcher ip_clahe_launch;

IP_END_C
