#include "shared/stencil/morphology.h"

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)source;
    return ip_plan_morphology(use, true, planner, error);
}

const ip_stage ip_stage_dilate = {
    .name = "dilate",
    .summary = "Grow the bright parts",
    .description =
        "The greatest value in a square or cross of 2 * radius + 1 pixels a side, in each channel, alpha too.",
    .pattern = "Moore and von Neumann stencils",
    .equal_to = "cv2.dilate",
    .parameters = IP_MORPHOLOGY_PARAMETERS,
    .examples = {"dilate:2", "dilate", "dilate:1,shape=cross", "dilate:12", "dilate:2,shape=cross"},
    .keeps_colors = true,
    .takes_16_bits = true,
    .plan = plan,
};
