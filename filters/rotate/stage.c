#include "shared/index_map.h"

static const char *const angles[] = {"90", "180", "270", NULL};

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    static const ip_turn turns[] = {IP_TURN_90, IP_TURN_180, IP_TURN_270};
    (void)source;
    return ip_add_turn(planner, turns[use->values[0].word], error);
}

const ip_stage ip_stage_rotate = {
    .name = "rotate",
    .summary = "Turn clockwise by quarter turns",
    .description = "No pixel is resampled. The EXIF orientation was already applied on reading.",
    .pattern = "gather, shared-memory tiles",
    .equal_to = "numpy.rot90(a, k=-1) for 90",
    .parameters =
        {{.name = "angle", .summary = "Degrees clockwise", .type = IP_WORD, .words = angles, .required = true}},
    .examples = {"rotate:90", "rotate:180", "rotate:270"},
    .plan = plan,
};
