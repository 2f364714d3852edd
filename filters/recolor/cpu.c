#include "recolor/recolor.h"
#include "shared/simd/pixel_vector.h"

// A word's even bytes are red and blue; its odd ones green and alpha.
typedef struct row_vectors {
    ip_vector high_even, high_odd, low_even, low_odd, offset;
} row_vectors;

static ip_vector splat_pair(int16_t first, int16_t second) {
    return ip_splat((int32_t)((uint16_t)first | (uint32_t)(uint16_t)second << 16));
}

static inline ip_vector recolor(ip_vector pixels, const void *settings) {
    static const uint8_t by_pixel[] = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    const row_vectors *rows = settings;
    ip_vector even = pixels & 0x00FF00FF, odd = (ip_vector)((ip_half_vector)pixels >> 8), channels[4];
    for (int c = 0; c < 3; c++) {
        ip_vector high = ip_dot_pairs(even, rows[c].high_even) + ip_dot_pairs(odd, rows[c].high_odd);
        ip_vector low = ip_dot_pairs(even, rows[c].low_even) + ip_dot_pairs(odd, rows[c].low_odd) + rows[c].offset;
        channels[c] = IP_RECOLORED(high, low);
    }
    channels[3] = odd >> 16;
    return ip_pick_bytes(ip_pack_bytes(channels), ip_repeat_lane(by_pixel));
}

void IP_VARIANT(ip_recolor_rows)(const ip_task *task, int first, int end) {
    row_vectors rows[3];
    for (int c = 0; c < 3; c++) {
        const ip_color_row *row = &((const ip_color_matrix *)task->constants)->rows[c];
        rows[c] =
            (row_vectors){splat_pair(row->high[0], row->high[2]), splat_pair(row->high[1], 0),
                          splat_pair(row->low[0], row->low[2]), splat_pair(row->low[1], 0), ip_splat(row->offset)};
    }
    if (task->source.shape.channels == 1)
        ip_map_pixel_rows(task, first, end, 1, 3, recolor, rows);
    else if (task->source.shape.channels == 2)
        ip_map_pixel_rows(task, first, end, 2, 4, recolor, rows);
    else if (task->source.shape.channels == 3)
        ip_map_pixel_rows(task, first, end, 3, 3, recolor, rows);
    else
        ip_map_pixel_rows(task, first, end, 4, 4, recolor, rows);
}
