#include "shared/index_map.h"

enum { SIZE, X, Y, ROUND };
enum { TO_EVEN, DOWN };

static const char *const roundings[] = {[TO_EVEN] = "even", [DOWN] = "down", NULL};

static int start_of(const ip_value *given, int rounding, int side, int wanted) {
    if (given->given)
        return given->integer;
    return rounding == DOWN ? (side - wanted) >> 1 : ip_centred_crop_start(side, wanted);
}

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    const ip_value *values = use->values, *size = &values[SIZE];
    ip_rect area = {start_of(&values[X], values[ROUND].word, source.width, size->width),
                    start_of(&values[Y], values[ROUND].word, source.height, size->height), size->width, size->height};
    return ip_add_crop(planner, area, error);
}

const ip_stage ip_stage_crop = {
    .name = "crop",
    .summary = "Cut out a rectangle",
    .description = "The rectangle is centred unless x or y places it; an offset of half a pixel rounds to even, or "
                   "down with round=down. What lies outside the image is zero in every channel. Later stages see "
                   "nothing outside the rectangle.",
    .pattern = "gather",
    .equal_to = "torchvision center_crop, or Hugging Face's with round=down",
    .parameters =
        {
            [SIZE] = {"size", "The size of the result", IP_SIZE, 1, IP_MAX_SIDE, .required = true},
            [X] = {"x", "The left edge; centred when left out", IP_INTEGER, -IP_MAX_SIDE, IP_MAX_SIDE},
            [Y] = {"y", "The top edge; centred when left out", IP_INTEGER, -IP_MAX_SIDE, IP_MAX_SIDE},
            [ROUND] = {"round", "Where a centred rectangle goes when it is half a pixel off", IP_WORD,
                       .words = roundings, .fallback = "even"},
        },
    .examples = {"crop:160", "crop:200x100,x=21,y=10", "crop:101x60,round=down"},
    .keeps_colors = true,
    .takes_16_bits = true,
    .plan = plan,
};
