#include "median/median.h"

static const ip_operation median_operation = {
    .name = "median",
    .kind = IP_KIND_WINDOW,
    .cpu = IP_VARIANTS(ip_median_rows),
    .gpu = IP_GPU(ip_median_launch),
    .reads = ip_stencil_reads,
};

static const ip_operation operation_16 = {"median", IP_KIND_WINDOW, IP_LOOPS_16(median), .reads = ip_stencil_reads};

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    int radius = use->values[0].integer;
    ip_step *step = ip_add_stencil(planner, source.sample == IP_U16 ? &operation_16 : &median_operation, &radius,
                                   sizeof radius, error);
    if (!step)
        return false;
    step->cpu_scratch_size =
        (2 * (size_t)radius + 1) * ip_line_length(source, radius) * (size_t)ip_sample_bytes(source.sample);
    return true;
}

const ip_stage ip_stage_median = {
    .name = "median",
    .summary = "Remove specks and keep edges",
    .description = "The middle value of a square of 2 * radius + 1 pixels a side, in each channel, alpha too. The "
                   "border repeats the edge.",
    .pattern = "sort",
    .equal_to = "cv2.medianBlur",
    .parameters = {{.name = "radius",
                    .summary = "pixels that the square reaches each way",
                    .type = IP_INTEGER,
                    .minimum = 1,
                    .maximum = IP_MEDIAN_MAX_RADIUS,
                    .fallback = "1"}},
    .examples = {"median:2", "median", "median:3"},
    .keeps_colors = true,
    .takes_16_bits = true,
    .plan = plan,
};
