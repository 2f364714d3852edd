#include "equalize/equalize.h"

static const ip_operation operation = {
    .name = "equalize",
    .kind = IP_KIND_FROM_MEASUREMENT,
    .cpu = IP_VARIANTS(ip_equalize_rows),
    .gpu = IP_GPU(ip_equalize_launch),
};

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)use;
    (void)source;
    return ip_add_measured_tables(planner, &operation, error);
}

const ip_stage ip_stage_equalize = {
    .name = "equalize",
    .summary = "Spread each channel's histogram over all levels",
    .description = "A level becomes 255 times the share of the pixels at or below it, leaving out those with the "
                   "lowest level present. Each colour channel is treated alone, and a constant one stays as it is. "
                   "Alpha stays.",
    .pattern = "histogram, scan, map",
    .equal_to = "cv2.equalizeHist",
    .examples = {"equalize"},
    .plan = plan,
};
