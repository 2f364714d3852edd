#include "shared/table.h"

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)source;
    uint8_t levels[IP_LEVELS];
    for (int level = 0; level < IP_LEVELS; level++)
        levels[level] = (uint8_t)(level < use->values[0].number ? level : 255 - level);
    return ip_add_table(planner, levels, error);
}

const ip_stage ip_stage_solarize = {
    .name = "solarize",
    .summary = "Invert the bright samples",
    .description = "A colour sample v at or above the threshold becomes 255 - v. Alpha stays.",
    .pattern = "map",
    .equal_to = "Pillow ImageOps.solarize",
    .parameters = {{"threshold", "0 inverts all, 256 none", IP_NUMBER, 0, 256, .fallback = "128"}},
    .examples = {"solarize", "solarize:195.5"},
    .plan = plan,
};
