#include "shared/channels.h"

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)use;
    (void)source;
    return ip_add_flatten(planner, ip_planner_background(planner), true, error) && ip_add_gray_to_rgb(planner, error);
}

const ip_stage ip_stage_rgb = {
    .name = "rgb",
    .summary = "Give every image exactly three channels",
    .description = "Gray becomes three equal channels, and alpha is flattened on --background as by flatten.",
    .pattern = "map",
    .examples = {"rgb"},
    .plan = plan,
};
