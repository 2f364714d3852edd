#include "shared/table.h"
#include "shared/tones_16.h"

#include <math.h>

static const ip_operation operation_16 = {"table", IP_KIND_POINT, IP_LOOPS_16(table)};

typedef struct curve {
    double exponent;
    uint8_t levels[IP_LEVELS];
} curve;

static int curved(int level, double white, double exponent) {
    return (int)(white * pow(level / white, exponent) + 0.5);
}

static bool prepare(ip_stage_use *use, ip_arena *arena, ip_error *error) {
    curve *tones = ip_arena_take(arena, sizeof *tones);
    if (!tones)
        return ip_fail_memory(error);
    tones->exponent = 1 / use->values[0].number;
    for (int level = 0; level < IP_LEVELS; level++)
        tones->levels[level] = (uint8_t)curved(level, 255, tones->exponent);
    use->asset = (ip_bytes){(const uint8_t *)tones, sizeof *tones};
    return true;
}

static bool make_table_16(const ip_derivation *derivation, ip_arena *arena, ip_bytes *result, ip_error *error) {
    const curve *tones = derivation->subject;
    uint16_t *levels = ip_arena_take(arena, IP_LEVELS_16 * sizeof *levels);
    if (!levels)
        return ip_fail_memory(error);
    for (int level = 0; level < IP_LEVELS_16; level++)
        levels[level] = (uint16_t)curved(level, IP_WHITE_16, tones->exponent);
    *result = (ip_bytes){(const uint8_t *)levels, IP_LEVELS_16 * sizeof *levels};
    return true;
}

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    const curve *tones = (const curve *)use->asset.data;
    if (source.sample != IP_U16)
        return ip_add_table(planner, tones->levels, error);
    ip_step *step = ip_add_step(planner, &operation_16, source, 0, error);
    return step && ip_planner_derive(planner, &(ip_derivation){make_table_16, .subject = tones}, &step->asset, error);
}

const ip_stage ip_stage_gamma = {
    .name = "gamma",
    .summary = "Brighten or darken the middle tones",
    .description = "Each colour sample v becomes 255 * (v / 255) ^ (1 / gamma), rounded. Alpha stays.",
    .pattern = "map",
    .parameters = {{"gamma", "over 1 brightens, under 1 darkens", IP_NUMBER, 0.01, 100, .required = true}},
    .examples = {"gamma:2.2", "gamma:0.45"},
    .takes_16_bits = true,
    .prepare = prepare,
    .plan = plan,
};
