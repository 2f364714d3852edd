#include "shared/table.h"
#include "shared/tones_16.h"

static const ip_operation operation_16 = {"invert", IP_KIND_POINT, IP_LOOPS_16(invert)};

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)use;
    if (source.sample == IP_U16)
        return ip_add_step(planner, &operation_16, source, 0, error);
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
    .takes_16_bits = true,
    .plan = plan,
};
