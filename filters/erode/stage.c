#include "shared/stencil/morphology.h"

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)source;
    return ip_plan_morphology(use, false, planner, error);
}

const ip_stage ip_stage_erode = {
    .name = "erode",
    .summary = "Grow the dark parts",
    .description = "The least value in a square or cross of 2 * radius + 1 pixels a side, in each channel, alpha too.",
    .pattern = "Moore and von Neumann stencils",
    .equal_to = "cv2.erode",
    .parameters = IP_MORPHOLOGY_PARAMETERS,
    .examples = {"erode:2", "erode", "erode:1,shape=cross", "erode:3", "erode:4,shape=cross"},
    .keeps_colors = true,
    .takes_16_bits = true,
    .plan = plan,
};
