#include "histogram/histogram.h"
#include "shared/pixel_16.h"

const ip_operation ip_histogram_operation = {
    .name = "histogram",
    .kind = IP_KIND_MEASURE,
    .cpu = IP_VARIANTS(ip_histogram_rows),
    .gpu = IP_GPU(ip_histogram_launch),
    .measurement_words = (size_t)IP_MAX_CHANNELS * IP_LEVELS,
};

#define COUNTS_16(channels)                                                                                            \
    { "histogram", IP_KIND_MEASURE, IP_LOOPS_16(histogram), .measurement_words = (size_t)(channels)*IP_LEVELS_16 }

static const ip_operation operations_16[] = {COUNTS_16(1), COUNTS_16(2), COUNTS_16(3), COUNTS_16(4)};

const ip_operation *ip_histogram_operation_for(ip_shape shape) {
    return shape.sample == IP_U16 ? &operations_16[shape.channels - 1] : &ip_histogram_operation;
}

static void write_json(ip_measurement histogram, ip_text *json) {
    int levels = ip_level_count(histogram);
    for (int channel = 0; channel < histogram.channels; channel++) {
        ip_text_add(json, channel ? "],[" : "[[");
        for (int level = 0; level < levels; level++) {
            ip_text_add_bytes(json, ",", level > 0);
            ip_text_add_unsigned(json, histogram.words[channel * levels + level]);
        }
    }
    ip_text_add(json, "]]");
}

static const ip_reporter reporter = {
    .operation = &ip_histogram_operation,
    .write_json = write_json,
    .show = ip_histogram_chart,
    .plot = ip_histogram_plot,
    .plot_parameter = 0,
    .operations_16 = {&operations_16[0], &operations_16[1], &operations_16[2], &operations_16[3]},
};

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)use;
    return ip_add_step(planner, ip_histogram_operation_for(source), source, 0, error);
}

const ip_stage ip_stage_histogram = {
    .name = "histogram",
    .summary = "Count the pixels at each level",
    .description = "The report gets 256 counts for each channel, alpha included, or 65536 for a 16-bit image. A "
                   "terminal gets a bar chart. The image passes through.",
    .pattern = "scatter, atomics",
    .equal_to = "numpy.bincount",
    .parameters = {{.name = "plot",
                    .summary = "A PNG file in which to draw the whole run's histogram",
                    .type = IP_TEXT,
                    .named_only = true}},
    .examples = {"histogram"},
    .takes_16_bits = true,
    .reporter = &reporter,
    .plan = plan,
};
