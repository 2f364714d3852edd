#include "sharpness/sharpness.h"

static const ip_operation operation = {
    .name = "sharpness",
    .kind = IP_KIND_WINDOW,
    .cpu = IP_VARIANTS(ip_sharpness_rows),
    .gpu = IP_GPU(ip_sharpness_launch),
    .reads = ip_stencil_reads,
};

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)source;
    ip_sharpness sharpness = {1, (float)use->values[0].number};
    return ip_add_stencil(planner, &operation, &sharpness, sizeof sharpness, error);
}

const ip_stage ip_stage_sharpness = {
    .name = "sharpness",
    .summary = "Make fine detail stronger or weaker",
    .description = "Each colour sample v becomes s + factor * (v - s), where s is the rounded mean of the 3x3 window "
                   "in which v counts five times. That is computed in 32-bit floats, clipped and rounded down. The "
                   "outermost pixels and alpha stay.",
    .pattern = "stencil",
    .equal_to = "Pillow ImageEnhance.Sharpness",
    .parameters = {{"factor", "0 smooths, 1 changes nothing", IP_NUMBER, 0, 1000, .required = true}},
    .examples = {"sharpness:4", "sharpness:0.1"},
    .plan = plan,
};
