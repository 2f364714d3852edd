// One operation for every stage that only moves pixels: flips, quarter turns, crops and padding, in any combination.
#pragma once

#include "shared/pixel_16.h"

IP_BEGIN_C

// Target pixel (x, y) comes from source pixel (origin_x + step_x * u, origin_y + step_y * v), where (u, v) is (y, x)
// when transposed and (x, y) otherwise. Outside `inside` it is `fill`.
typedef struct ip_index_map {
    int origin_x, origin_y;
    int step_x, step_y; // 1 or -1
    ip_rect inside;
    uint8_t fill[IP_MAX_CHANNELS];
    bool transposed;
    bool fills; // some of the target lies outside `inside`
} ip_index_map;

IP_SHARED bool ip_rect_holds(ip_rect rect, int x, int y) {
    return (unsigned)(x - rect.x) < (unsigned)rect.width && (unsigned)(y - rect.y) < (unsigned)rect.height;
}

IP_SHARED void ip_index_map_16(const ip_task *task, int x, int y, int channels) {
    const ip_index_map *map = (const ip_index_map *)task->constants;
    bool inside = ip_rect_holds(map->inside, x, y);
    int source_x = map->origin_x + map->step_x * (map->transposed ? y : x);
    int source_y = map->origin_y + map->step_y * (map->transposed ? x : y);
    for (int c = 0; c < channels; c++)
        ip_pixel_16(&task->target, x, y, channels)[c] =
            inside ? ip_pixel_16(&task->source, source_x, source_y, channels)[c] : (uint16_t)ip_widened(map->fill[c]);
}

// EXIF's numbers for the eight ways to lay an image down, each named after what makes it upright.
typedef enum ip_turn {
    IP_TURN_NONE = 1,
    IP_TURN_FLIP_HORIZONTAL,
    IP_TURN_180,
    IP_TURN_FLIP_VERTICAL,
    IP_TURN_TRANSPOSE,
    IP_TURN_90,
    IP_TURN_TRANSVERSE,
    IP_TURN_270,
} ip_turn;

bool ip_add_turn(ip_planner *planner, ip_turn turn, ip_error *error);

// The target is `area` of the source. What lies outside the source is `fill`, one 8-bit level a channel.
bool ip_add_canvas(ip_planner *planner, ip_rect area, const uint8_t *fill, ip_error *error);

// The same with zeros.
bool ip_add_crop(ip_planner *planner, ip_rect area, ip_error *error);

// Where a span of `wanted` starts when it is centred on one of `size`, as torchvision's center_crop has it.
int ip_centred_crop_start(int size, int wanted);

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_index_map_rows);
ip_gpu_launcher ip_index_map_launch;
IP_DECLARE_16(index_map);

IP_END_C
