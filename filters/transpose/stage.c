#include "shared/index_map.h"

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)use;
    (void)source;
    return ip_add_turn(planner, IP_TURN_TRANSPOSE, error);
}

const ip_stage ip_stage_transpose = {
    .name = "transpose",
    .summary = "Turn rows into columns",
    .description = "The image is mirrored about the diagonal through its top left corner.",
    .pattern = "shared-memory tiles",
    .equal_to = "numpy.swapaxes(a, 0, 1)",
    .examples = {"transpose"},
    .keeps_colors = true,
    .takes_16_bits = true,
    .plan = plan,
};
