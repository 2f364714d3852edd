#include "shared/pixel_16.h"
#include "stats/stats.h"

enum { WORDS = IP_MAX_CHANNELS * IP_STATS_WORDS };

static void merge(uint64_t *total, const uint64_t *part) {
    for (int word = 0; word < WORDS; word++)
        total[word] = ip_merged_stats_word(word, total[word], part[word]);
}

static const ip_operation operation = {
    .name = "stats",
    .kind = IP_KIND_MEASURE,
    .cpu = IP_VARIANTS(ip_stats_rows),
    .gpu = IP_GPU(ip_stats_launch),
    .measurement_words = WORDS,
    .merge = merge,
};

static void merge_16(uint64_t *total, const uint64_t *part) {
    merge(total, part);
    for (int c = 0; c < IP_MAX_CHANNELS; c++)
        total[IP_STATS_HIGH_SQUARES + c] += part[IP_STATS_HIGH_SQUARES + c];
}

static const ip_operation operation_16 = {"stats", IP_KIND_MEASURE, IP_LOOPS_16(stats),
                                          .measurement_words = IP_STATS_HIGH_SQUARES + IP_MAX_CHANNELS,
                                          .merge = merge_16};

static const ip_reporter reporter = {
    .operation = &operation,
    .write_json = ip_stats_write_json,
    .show = ip_stats_show,
    .summarise = ip_stats_summarise,
    .operations_16 = {&operation_16, &operation_16, &operation_16, &operation_16},
};

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)use;
    return ip_add_step(planner, source.sample == IP_U16 ? &operation_16 : &operation, source, 0, error) != NULL;
}

const ip_stage ip_stage_stats = {
    .name = "stats",
    .summary = "Report each channel's minimum, maximum, mean and standard deviation",
    .description = "The report gets min, max, mean and the population std, each a list with an entry for every "
                   "channel, alpha included. They come from exact integer sums. The summary has those of the whole "
                   "set. The image passes through.",
    .pattern = "reduce",
    .equal_to = "NumPy in float64",
    .examples = {"stats"},
    .takes_16_bits = true,
    .reporter = &reporter,
    .plan = plan,
};
