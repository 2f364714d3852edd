#include "shared/table.h"

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)use;
    (void)source;
    uint8_t levels[IP_LEVELS];
    for (int level = 0; level < IP_LEVELS; level++)
        levels[level] = (uint8_t)(255 - level);
    return ip_add_table(planner, levels, error);
}

const ip_stage ip_stage_invert = {
    .name = "invert",
    .summary = "Make a negative",
    .description = "Each colour sample v becomes 255 - v. Alpha stays.",
    .pattern = "map",
    .examples = {"invert"},
    .plan = plan,
};
