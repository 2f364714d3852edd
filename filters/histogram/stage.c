#include "histogram/histogram.h"

const ip_operation ip_histogram_operation = {
    .name = "histogram",
    .kind = IP_KIND_MEASURE,
    .cpu = IP_VARIANTS(ip_histogram_rows),
    .gpu = IP_GPU(ip_histogram_launch),
    .measurement_words = (size_t)IP_MAX_CHANNELS * IP_LEVELS,
};

static void write_json(ip_measurement histogram, ip_text *json) {
    for (int channel = 0; channel < histogram.channels; channel++) {
        ip_text_add(json, channel ? "],[" : "[[");
        for (int level = 0; level < IP_LEVELS; level++) {
            ip_text_add_bytes(json, ",", level > 0);
            ip_text_add_unsigned(json, histogram.words[channel * IP_LEVELS + level]);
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
};

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)use;
    return ip_add_step(planner, &ip_histogram_operation, source, 0, error);
}

const ip_stage ip_stage_histogram = {
    .name = "histogram",
    .summary = "Count the pixels at each level",
    .description = "The report gets 256 counts for each channel, alpha included, and a terminal gets a bar chart. The "
                   "image passes through.",
    .pattern = "scatter, atomics",
    .equal_to = "numpy.bincount",
    .parameters = {{.name = "plot",
                    .summary = "A PNG file in which to draw the whole run's histogram",
                    .type = IP_TEXT,
                    .named_only = true}},
    .examples = {"histogram"},
    .reporter = &reporter,
    .plan = plan,
};
