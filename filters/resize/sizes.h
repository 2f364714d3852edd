// The rules by which `resize` chooses a size.
#pragma once

#include "pipeline/stage.h"

enum {
    IP_RESIZE_SIZE,
    IP_RESIZE_FIT,
    IP_RESIZE_SHORT,
    IP_RESIZE_FILL,
    IP_RESIZE_FILTER,
    IP_RESIZE_WIDTH,
    IP_RESIZE_HEIGHT,
    IP_RESIZE_LONG,
    IP_RESIZE_SCALE,
    IP_RESIZE_AREA,
    IP_RESIZE_BUCKETS,
    IP_RESIZE_MAX,
    IP_RESIZE_MULTIPLE,
    IP_RESIZE_ORDER,
    IP_RESIZE_LIKE,
};

enum { IP_RESIZE_LIKE_TORCHVISION, IP_RESIZE_LIKE_DETR };

// It may be past the limits of an image.
typedef struct ip_wide_size {
    int64_t width, height;
} ip_wide_size;

typedef struct ip_resize_sizes {
    ip_wide_size scaled;
    ip_wide_size kept; // of its centre
} ip_resize_sizes;

// Checks that the values make one rule, and reads the buckets into the asset.
bool ip_prepare_resize_rule(ip_stage_use *use, ip_arena *arena, ip_error *error);

ip_resize_sizes ip_apply_resize_rule(const ip_stage_use *use, ip_wide_size source);
