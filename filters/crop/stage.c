#include "shared/index_map.h"

enum { SIZE, X, Y };

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    const ip_value *size = &use->values[SIZE], *x = &use->values[X], *y = &use->values[Y];
    ip_rect area = {x->given ? x->integer : ip_centred_crop_start(source.width, size->width),
                    y->given ? y->integer : ip_centred_crop_start(source.height, size->height), size->width,
                    size->height};
    return ip_add_crop(planner, area, error);
}

const ip_stage ip_stage_crop = {
    .name = "crop",
    .summary = "Cut out a rectangle",
    .description = "The rectangle is centred unless x or y places it; an offset of half a pixel rounds to even. What "
                   "lies outside the image is zero in every channel.",
    .pattern = "gather",
    .equal_to = "torchvision center_crop",
    .parameters =
        {
            [SIZE] = {"size", "The size of the result", IP_SIZE, 1, IP_MAX_SIDE, .required = true},
            [X] = {"x", "The left edge; centred when left out", IP_INTEGER, -IP_MAX_SIDE, IP_MAX_SIDE},
            [Y] = {"y", "The top edge; centred when left out", IP_INTEGER, -IP_MAX_SIDE, IP_MAX_SIDE},
        },
    .examples = {"crop:160", "crop:200x100,x=21,y=10"},
    .plan = plan,
};
