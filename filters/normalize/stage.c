#include "normalize/normalize.h"

enum { MEAN, STD, TYPE };

static const char *const types[] = {"f32", "f16", NULL};

static const ip_operation operation = {
    .name = "normalize",
    .kind = IP_KIND_POINT,
    .cpu = IP_VARIANTS(ip_normalize_rows),
    .gpu = IP_GPU(ip_normalize_launch),
};

static const ip_operation to_floats_16 = {"normalize", IP_KIND_POINT, IP_LOOPS_16(to_floats)};
static const ip_operation to_halves_16 = {"normalize", IP_KIND_POINT, IP_LOOPS_16(to_halves)};

static ip_sample sample_of(const ip_stage_use *use) {
    return use->values[TYPE].word == 0 ? IP_F32 : IP_F16;
}

static ip_normalization numbers_of(const ip_stage_use *use) {
    const ip_value *means = &use->values[MEAN], *deviations = &use->values[STD];
    ip_normalization numbers;
    for (int c = 0; c < IP_MAX_CHANNELS; c++) {
        numbers.means[c] = (float)means->numbers[c % means->count];
        numbers.deviations[c] = (float)deviations->numbers[c % deviations->count];
    }
    return numbers;
}

static bool prepare(ip_stage_use *use, ip_arena *arena, ip_error *error) {
    const ip_value *means = &use->values[MEAN], *deviations = &use->values[STD];
    if (means->count > 1 && deviations->count > 1 && means->count != deviations->count)
        return ip_fail(error, IP_ERROR_USAGE, "mean has %d numbers, but std has %d", means->count, deviations->count);
    size_t size = sizeof(uint32_t) * IP_MAX_CHANNELS * IP_LEVELS;
    uint32_t *tables = ip_arena_take(arena, size);
    if (!tables)
        return ip_fail_memory(error);
    ip_normalization numbers = numbers_of(use);
    for (int c = 0; c < IP_MAX_CHANNELS; c++) {
        for (int level = 0; level < IP_LEVELS; level++) {
            float value = ip_normalized(level, 255, &numbers, c);
            tables[c * IP_LEVELS + level] = sample_of(use) == IP_F32 ? ip_float_bits(value) : ip_half_bits(value);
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
    if (source.sample == IP_U16) {
        const ip_operation *computing = target.sample == IP_F32 ? &to_floats_16 : &to_halves_16;
        ip_step *step = ip_add_step(planner, computing, target, sizeof(ip_normalization), error);
        if (step)
            *(ip_normalization *)step->constants = numbers_of(use);
        return step;
    }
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
                   "to the nearest half. A 16-bit sample is divided by 65535. Give one number for all channels or one "
                   "for each, alpha included. Only "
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
    .takes_16_bits = true,
    .prepare = prepare,
    .plan = plan,
};
