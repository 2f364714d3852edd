#include "shared/bell.h"

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)source;
    return ip_plan_bell(planner, use->values[0].number, 0, error);
}

const ip_stage ip_stage_gaussian = {
    .name = "gaussian",
    .summary = "Blur with a Gaussian",
    .description = "A window of rint(6 * sigma + 1) pixels a side, made odd, with weights in 256ths along each axis, "
                   "rounded once. Borders reflect. Colours are weighted by alpha, so that a hidden colour never shows.",
    .pattern = "separable stencil",
    .equal_to = "cv2.GaussianBlur",
    .parameters = {IP_SIGMA_PARAMETER},
    .examples = {"gaussian:2", "gaussian", "gaussian:0.5", "gaussian:10"},
    .keeps_colors = true,
    .plan = plan,
};
