#include "blur/blur_16.h"

static const ip_operation blur_operation = {
    .name = "blur",
    .kind = IP_KIND_WINDOW,
    .cpu = IP_VARIANTS(ip_blur_rows),
    .gpu = IP_GPU(ip_blur_launch),
    .reads = ip_stencil_reads,
};

static const ip_operation operation_16 = {"blur", IP_KIND_WINDOW, IP_LOOPS_16(blur), .reads = ip_stencil_reads};

static bool plan_16(int radius, ip_shape source, ip_planner *planner, ip_error *error) {
    ip_step *step = ip_add_stencil(planner, &operation_16, &radius, sizeof radius, error);
    if (!step)
        return false;
    step->cpu_scratch_size = (size_t)source.width * (size_t)ip_box_sums(source.channels) * sizeof(uint64_t);
    step->gpu_scratch_size = step->cpu_scratch_size * (size_t)source.height;
    return true;
}

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    int radius = use->values[0].integer;
    if (radius == 0)
        return true;
    if (source.sample == IP_U16)
        return plan_16(radius, source, planner, error);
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
    .takes_16_bits = true,
    .plan = plan,
};
