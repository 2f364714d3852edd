#include "sobel/sobel.h"

static const ip_operation sobel_operation = {
    .name = "sobel",
    .kind = IP_KIND_WINDOW,
    .cpu = IP_VARIANTS(ip_sobel_rows),
    .gpu = IP_GPU(ip_sobel_launch),
    .reads = ip_stencil_reads,
};

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)use;
    const int radius = 1;
    ip_step *step = ip_add_stencil(planner, &sobel_operation, &radius, sizeof radius, error);
    if (!step)
        return false;
    step->cpu_scratch_size = 3 * ip_line_length(source, radius);
    return true;
}

const ip_stage ip_stage_sobel = {
    .name = "sobel",
    .summary = "Show edges",
    .description = "abs(gx) + abs(gy) of the 3x3 Sobel gradients in each colour channel, clipped to 255. Borders "
                   "reflect. Alpha stays as it is.",
    .pattern = "stencil",
    .equal_to = "cv2.Sobel",
    .examples = {"sobel"},
    .plan = plan,
};
