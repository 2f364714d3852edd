#include "erase/erase.h"
#include "shared/color_word.h"
#include "shared/index_map.h"

enum { SIZE, X, Y, COLOR };

static const ip_operation operation = {
    .name = "erase",
    .kind = IP_KIND_WINDOW,
    .cpu = IP_VARIANTS(ip_erase_rows),
    .gpu = IP_GPU(ip_erase_launch),
};

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    const ip_value *size = &use->values[SIZE], *x = &use->values[X], *y = &use->values[Y];
    int left = x->given ? x->integer : ip_centred_crop_start(source.width, size->width);
    int top = y->given ? y->integer : ip_centred_crop_start(source.height, size->height);
    ip_rect area = {ip_max(left, 0), ip_max(top, 0)};
    area.width = ip_min(left + size->width, source.width) - area.x;
    area.height = ip_min(top + size->height, source.height) - area.y;
    if (area.width <= 0 || area.height <= 0)
        return true;
    ip_step *step = ip_add_step(planner, &operation, source, sizeof(ip_erasure), error);
    if (step)
        *(ip_erasure *)step->constants = (ip_erasure){area, ip_color_word(use->values[COLOR].color, source.channels)};
    return step != NULL;
}

const ip_stage ip_stage_erase = {
    .name = "erase",
    .summary = "Fill a rectangle with a colour",
    .description = "The rectangle is placed as in crop, and clipped to the image. Its pixels are replaced, alpha "
                   "included. The colour fits the image's channels and profile as in pad, so the default is zero in "
                   "every channel.",
    .pattern = "map",
    .equal_to = "Pillow paste",
    .parameters =
        {
            [SIZE] = {"size", "the size of the rectangle", IP_SIZE, 1, IP_MAX_SIDE, .required = true},
            [X] = {"x", "its left edge; centred when left out", IP_INTEGER, -IP_MAX_SIDE, IP_MAX_SIDE},
            [Y] = {"y", "its top edge; centred when left out", IP_INTEGER, -IP_MAX_SIDE, IP_MAX_SIDE},
            [COLOR] = {"color", "what fills it", IP_COLOR, .fallback = "transparent"},
        },
    .examples = {"erase:90x50,x=21,y=10,color=#204060", "erase:17"},
    .keeps_colors = true,
    .plan = plan,
};
