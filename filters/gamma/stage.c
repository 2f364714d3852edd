#include "shared/table.h"

#include <math.h>

static bool prepare(ip_stage_use *use, ip_arena *arena, ip_error *error) {
    uint8_t *levels = ip_arena_take(arena, IP_LEVELS);
    if (!levels)
        return ip_fail_memory(error);
    for (int level = 0; level < IP_LEVELS; level++)
        levels[level] = (uint8_t)(255 * pow(level / 255.0, 1 / use->values[0].number) + 0.5);
    use->asset = (ip_bytes){levels, IP_LEVELS};
    return true;
}

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)source;
    return ip_add_table(planner, use->asset.data, error);
}

const ip_stage ip_stage_gamma = {
    .name = "gamma",
    .summary = "Brighten or darken the middle tones",
    .description = "Each colour sample v becomes 255 * (v / 255) ^ (1 / gamma), rounded. Alpha stays.",
    .pattern = "map",
    .parameters = {{"gamma", "over 1 brightens, under 1 darkens", IP_NUMBER, 0.01, 100, .required = true}},
    .examples = {"gamma:2.2", "gamma:0.45"},
    .prepare = prepare,
    .plan = plan,
};
