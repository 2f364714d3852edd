#include "threshold/threshold.h"

static const ip_operation otsu = {
    .name = "otsu",
    .kind = IP_KIND_FROM_MEASUREMENT,
    .cpu = IP_VARIANTS(ip_otsu_rows),
    .gpu = IP_GPU(ip_otsu_launch),
};

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)source;
    if (use->values[0].word >= 0)
        return ip_add_measured_tables(planner, &otsu, error);
    uint8_t levels[IP_LEVELS];
    for (int level = 0; level < IP_LEVELS; level++)
        levels[level] = ip_stepped(level, use->values[0].integer);
    return ip_add_table(planner, levels, error);
}

static const char *const methods[] = {"otsu", NULL};

const ip_stage ip_stage_threshold = {
    .name = "threshold",
    .summary = "Make every sample black or white",
    .description = "A colour sample above the level becomes 255, and any other 0. With otsu, each colour channel of "
                   "each image gets the level that best splits its histogram in two. Alpha stays.",
    .pattern = "histogram, scan, map",
    .equal_to = "cv2.threshold",
    .parameters = {{"level", "the highest level that becomes 0", IP_INTEGER, 0, 255, .words = methods,
                    .fallback = "127"}},
    .examples = {"threshold:otsu", "threshold:100"},
    .plan = plan,
};
