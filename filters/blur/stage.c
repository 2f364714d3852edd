#include "blur/blur.h"

static const ip_operation blur_operation = {
    .name = "blur",
    .kind = IP_KIND_WINDOW,
    .cpu = IP_VARIANTS(ip_blur_rows),
    .gpu = IP_GPU(ip_blur_launch),
    .reads = ip_stencil_reads,
};

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    int radius = use->values[0].integer;
    if (radius == 0)
        return true;
    uint32_t side = 2 * (uint32_t)radius + 1;
    ip_blur blur = {radius, ip_divisor_of(side * side)};
    ip_step *step = ip_add_stencil(planner, &blur_operation, &blur, sizeof blur, error);
    if (!step)
        return false;
    step->cpu_scratch_size = IP_BLUR_CPU_LINES * ip_line_length(source, radius) * sizeof(uint32_t);
    if (radius >= IP_BLUR_CHECKPOINT_RADIUS) {
        size_t checkpoints = (size_t)(source.height / IP_BLUR_CHECKPOINT_ROWS);
        step->gpu_scratch_size = checkpoints * ip_blur_checkpoint_sums(source) * sizeof(uint32_t);
    }
    return true;
}

const ip_stage ip_stage_blur = {
    .name = "blur",
    .summary = "Replace each pixel by the mean of the box around it",
    .description = "The mean of a square of 2 * radius + 1 pixels a side, rounded to nearest. Borders reflect. Colours "
                   "are weighted by alpha, so that a hidden colour never shows.",
    .pattern = "gather, stencil",
    .equal_to = "cv2.blur",
    .parameters = {{.name = "radius",
                    .summary = "pixels that the box reaches each way",
                    .type = IP_INTEGER,
                    .minimum = 0,
                    .maximum = IP_BLUR_MAX_RADIUS,
                    .fallback = "1"}},
    .examples = {"blur:3", "blur", "blur:2", "blur:5", "blur:50", "blur:1000"},
    .keeps_colors = true,
    .plan = plan,
};
