#include "gaussian/gaussian_16.h"

#include <math.h>

static const ip_operation operation_16 = {"gaussian", IP_KIND_WINDOW, IP_LOOPS_16(gaussian), .reads = ip_stencil_reads};

static bool plan_16(double sigma, ip_planner *planner, ip_error *error) {
    ip_gaussian_16 bell = {ip_bell_reach(sigma)};
    double exponent = -0.5 / (sigma * sigma), total = 1;
    for (int distance = bell.radius; distance > 0; distance--)
        total += 2 * exp(distance * distance * exponent);
    for (int distance = 0; distance <= bell.radius; distance++)
        bell.weights[distance] = (float)(exp(distance * distance * exponent) / total);
    if (bell.radius == 0)
        return true;
    ip_step *step = ip_add_stencil(planner, &operation_16, &bell, sizeof bell, error);
    if (!step)
        return false;
    step->cpu_scratch_size = IP_GAUSSIAN_16_CPU_LINES * ip_line_length(step->source, bell.radius) * sizeof(float);
    step->strip_rows = 0;
    return true;
}

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    if (source.sample == IP_U16)
        return plan_16(use->values[0].number, planner, error);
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
    .takes_16_bits = true,
    .plan = plan,
};
