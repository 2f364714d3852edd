#include "pipeline/stage.h"
#include "planar/planar.h"

static const ip_operation operation = {
    .name = "planar",
    .kind = IP_KIND_POINT,
    .cpu = IP_VARIANTS(ip_planar_rows),
    .gpu = IP_GPU(ip_planar_launch),
};

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)use;
    ip_shape target = source;
    target.layout = IP_PLANAR;
    ip_step *step = ip_add_step(planner, &operation, target, 0, error);
    if (step)
        step->variant = (int)source.sample;
    return step;
}

const ip_stage ip_stage_planar = {
    .name = "planar",
    .summary = "Store one plane for each channel",
    .description = "It must be the last stage. A .npy result gets the shape (C, H, W). An image format gets the planes "
                   "stacked top to bottom as one gray picture.",
    .pattern = "AOS to SOA",
    .equal_to = "numpy.moveaxis(a, 2, 0)",
    .examples = {"planar"},
    .placement = IP_SETS_LAYOUT,
    .takes_16_bits = true,
    .plan = plan,
};
