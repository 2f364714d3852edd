#include "shared/index_map.h"

static const char *const directions[] = {"horizontal", "vertical", NULL};

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)source;
    return ip_add_turn(planner, use->values[0].word == 0 ? IP_TURN_FLIP_HORIZONTAL : IP_TURN_FLIP_VERTICAL, error);
}

const ip_stage ip_stage_flip = {
    .name = "flip",
    .summary = "Mirror the image",
    .description = "A horizontal flip swaps left and right; a vertical one swaps top and bottom.",
    .pattern = "gather",
    .equal_to = "numpy.flip",
    .parameters = {{.name = "direction",
                    .summary = "Which way the pixels move",
                    .type = IP_WORD,
                    .words = directions,
                    .fallback = "horizontal"}},
    .examples = {"flip:horizontal", "flip:vertical"},
    .keeps_colors = true,
    .takes_16_bits = true,
    .plan = plan,
};
