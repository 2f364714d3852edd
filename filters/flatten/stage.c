#include "shared/channels/channels.h"

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)source;
    const ip_value *color = &use->values[0];
    return ip_add_flatten(planner, color->given ? color->color : ip_planner_background(planner), false, error);
}

const ip_stage ip_stage_flatten = {
    .name = "flatten",
    .summary = "Remove alpha by laying the image on a colour",
    .description = "Each colour becomes (c * a + background * (255 - a)) / 255, rounded. The background's own alpha "
                   "is ignored. A gray image stays gray unless the background is not. An image without alpha passes "
                   "through.",
    .pattern = "map",
    .parameters = {{"color", "the background; --background by default", IP_COLOR, .fallback = NULL}},
    .examples = {"flatten:#3070c0", "flatten", "flatten:black"},
    .keeps_colors = true,
    .takes_16_bits = true,
    .plan = plan,
};
