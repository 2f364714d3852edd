#include "depth/depth.h"

static const ip_operation operation = {"depth", IP_KIND_POINT, IP_LOOPS_16(depth)};

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)use;
    if (source.sample != IP_U16)
        return true;
    source.sample = IP_U8;
    ip_step *step = ip_add_step(planner, &operation, source, sizeof(int), error);
    if (step)
        *(int *)step->constants = ip_planner_white(planner);
    return step;
}

static const char *const depths[] = {"8", NULL};

const ip_stage ip_stage_depth = {
    .name = "depth",
    .summary = "Reduce a 16-bit image to 8 bits",
    .description = "Each sample v becomes 255 * v / 65535, rounded, as on reading without --depth keep. The colours of "
                   "a file with fewer bits are divided by its own highest level, such as 4095, unless a stage such as "
                   "levels has made new tones. An 8-bit image passes through.",
    .pattern = "map",
    .parameters = {{"bits", "of the result's samples", IP_WORD, .words = depths, .required = true}},
    .examples = {"depth:8"},
    .keeps_colors = true,
    .takes_16_bits = true,
    .plan = plan,
};
