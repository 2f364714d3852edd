#include "shared/table.h"
#include "shared/tones_16.h"

static const ip_operation operation_16 = {"levels", IP_KIND_POINT, IP_LOOPS_16(levels)};

static bool prepare(ip_stage_use *use, ip_arena *arena, ip_error *error) {
    (void)arena;
    return use->values[0].numbers[0] < use->values[0].numbers[1] ||
           ip_fail(error, IP_ERROR_USAGE, "the first level must be below the second, as in levels:16/235");
}

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    int low = (int)use->values[0].numbers[0], range = (int)use->values[0].numbers[1] - low;
    if (source.sample == IP_U16) {
        ip_step *step = ip_add_step(planner, &operation_16, source, sizeof(ip_stretch_16), error);
        if (step)
            *(ip_stretch_16 *)step->constants = ip_stretch_16_of(low, low + range, true);
        return step;
    }
    uint8_t levels[IP_LEVELS];
    for (int level = 0; level < IP_LEVELS; level++)
        levels[level] = (uint8_t)((255 * ip_clamp(level - low, 0, range) + range / 2) / range);
    return ip_add_table(planner, levels, error);
}

const ip_stage ip_stage_levels = {
    .name = "levels",
    .summary = "Stretch a range of levels to black and white",
    .description = "Each colour sample v becomes 255 * (v - LO) / (HI - LO), rounded and clipped. Alpha stays.",
    .pattern = "map",
    .parameters = {{"range", "LO/HI, the levels that become 0 and 255", IP_INTEGERS, 0, 255, 2, 2, .required = true,
                    .is_level = true}},
    .examples = {"levels:60/190", "levels:127/128"},
    .takes_16_bits = true,
    .prepare = prepare,
    .plan = plan,
};
