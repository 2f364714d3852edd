#include "shared/table.h"

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)source;
    uint8_t levels[IP_LEVELS];
    for (int level = 0; level < IP_LEVELS; level++)
        levels[level] = (uint8_t)(level & 0xFF00 >> use->values[0].integer);
    return ip_add_table(planner, levels, error);
}

const ip_stage ip_stage_posterize = {
    .name = "posterize",
    .summary = "Keep fewer levels in each channel",
    .description = "Each colour sample keeps its highest bits, and the others become 0. Alpha stays.",
    .pattern = "map",
    .equal_to = "Pillow ImageOps.posterize",
    .parameters = {{"bits", "how many are kept", IP_INTEGER, 0, 8, .required = true}},
    .examples = {"posterize:2", "posterize:7"},
    .plan = plan,
};
