#include "normalize/normalize.h"

#include <math.h>
#include <string.h>

enum { MEAN, STD, TYPE };

static const char *const types[] = {"f32", "f16", NULL};

static const ip_operation operation = {
    .name = "normalize",
    .kind = IP_KIND_POINT,
    .cpu = IP_VARIANTS(ip_normalize_rows),
    .gpu = IP_GPU(ip_normalize_launch),
};

static uint32_t float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

// The nearest IEEE half; a tie goes to the even one.
static uint32_t half_bits(float value) {
    enum { FRACTION_BITS = 10, LOWEST_EXPONENT = -14, INFINITE = 0x7C00, SIGN = 0x8000 };
    int exponent = value == 0 ? LOWEST_EXPONENT : ip_max(ilogbf(value), LOWEST_EXPONENT);
    // The leading one of a normal number, and a carry from rounding, both add themselves to the exponent's field.
    int significand = (int)rintf(ldexpf(fabsf(value), FRACTION_BITS - exponent));
    int magnitude = ip_min(((exponent - LOWEST_EXPONENT) << FRACTION_BITS) + significand, INFINITE);
    return (uint32_t)magnitude | (signbit(value) ? SIGN : 0);
}

static ip_sample sample_of(const ip_stage_use *use) {
    return use->values[TYPE].word == 0 ? IP_F32 : IP_F16;
}

static float for_channel(const ip_value *list, int channel) {
    return (float)list->numbers[channel % list->count];
}

static bool prepare(ip_stage_use *use, ip_arena *arena, ip_error *error) {
    const ip_value *means = &use->values[MEAN], *deviations = &use->values[STD];
    if (means->count > 1 && deviations->count > 1 && means->count != deviations->count)
        return ip_fail(error, IP_ERROR_USAGE, "mean has %d numbers, but std has %d", means->count, deviations->count);
    size_t size = sizeof(uint32_t) * IP_MAX_CHANNELS * IP_LEVELS;
    uint32_t *tables = ip_arena_take(arena, size);
    if (!tables)
        return ip_fail_memory(error);
    for (int c = 0; c < IP_MAX_CHANNELS; c++) {
        for (int level = 0; level < IP_LEVELS; level++) {
            float value = ((float)level / 255 - for_channel(means, c)) / for_channel(deviations, c);
            tables[c * IP_LEVELS + level] = sample_of(use) == IP_F32 ? float_bits(value) : half_bits(value);
        }
    }
    use->asset = (ip_bytes){(const uint8_t *)tables, size};
    return true;
}

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    int listed = ip_max(use->values[MEAN].count, use->values[STD].count);
    if (listed > 1 && listed != source.channels)
        return ip_fail(error, IP_ERROR_INPUT, "the numbers are for %d channels, but the image has %d%s", listed,
                       source.channels, listed == 3 ? "; put `rgb` earlier in the pipeline" : "");
    ip_shape target = source;
    target.sample = sample_of(use);
    ip_step *step = ip_add_step(planner, &operation, target, 0, error);
    if (!step)
        return false;
    step->asset = use->asset;
    step->variant = (int)target.sample;
    return true;
}

const ip_stage ip_stage_normalize = {
    .name = "normalize",
    .summary = "Turn samples into floats for a neural network",
    .description = "Each sample v becomes (v / 255 - mean) / std, computed in float32 in that order; f16 rounds that "
                   "to the nearest half. Give one number for all channels or one for each, alpha included. Only "
                   "planar may follow, and the output must be .npy.",
    .pattern = "map",
    .equal_to = "torchvision ToTensor, Normalize",
    .parameters =
        {
            [MEAN] = {"mean", "on a scale of 0 to 1", IP_NUMBERS, -1000, 1000, 1, IP_MAX_CHANNELS, .fallback = "0",
                      .named_only = true},
            [STD] = {"std", "on the same scale", IP_NUMBERS, 1e-6, 1000, 1, IP_MAX_CHANNELS, .fallback = "1"},
            [TYPE] = {"type", "of the result's samples", IP_WORD, .words = types, .fallback = "f32"},
        },
    .examples = {"normalize", "normalize:mean=0.485/0.456/0.406,std=0.229/0.224/0.225",
                 "normalize:mean=0.5,std=0.5,type=f16"},
    .placement = IP_SETS_SAMPLE,
    .prepare = prepare,
    .plan = plan,
};
