#include "job/setup/side_files.h"

#include "os/output.h"

static bool name_side_file(ip_setup *setup, const char *path, const char **result, ip_error *error) {
    if (!*path)
        return ip_fail(error, IP_ERROR_USAGE, "the name of a report or a plot is empty");
    *result = ip_is_stream(path) ? path : ip_shard_path(&setup->shard, path, &setup->arena);
    return *result || ip_fail_memory(error);
}

static bool is_standard_output(const char *path) {
    return path && (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0);
}

// A stage such as deskew measures for its pixels' sake, so its row gives way to a picture on standard output.
static bool implies_report(const ip_setup *setup) {
    const ip_job_options *options = setup->options;
    const ip_pipeline *pipeline = options->recipe.pipeline;
    for (int slot = options->hash_is_implied && options->output; slot < pipeline->report_count; slot++)
        if (!pipeline->reports[slot]->stage->plan_measured || !is_standard_output(setup->output))
            return options->standard_output >= 0;
    return false;
}

static bool choose_report(ip_setup *setup, ip_error *error) {
    const ip_job_options *options = setup->options;
    const char *report = options->report;
    if (!report && implies_report(setup))
        report = "-";
    if (is_standard_output(report) && is_standard_output(setup->output))
        return ip_fail(error, IP_ERROR_USAGE,
                       "the picture and the report cannot both go to standard output; add --report FILE");
    if (options->standard_output < 0 && (is_standard_output(report) || is_standard_output(setup->output)))
        return ip_fail(error, IP_ERROR_USAGE, "this job has no standard output");
    setup->shows_totals = report && !options->report && options->terminal_columns > 0;
    return !report || setup->shows_totals || name_side_file(setup, report, &setup->report, error);
}

static bool choose_closing_files(ip_setup *setup, ip_error *error) {
    const ip_job_options *options = setup->options;
    if (is_standard_output(options->summary) &&
        (options->standard_output < 0 || is_standard_output(setup->output) || is_standard_output(setup->report)))
        return ip_fail(error, IP_ERROR_USAGE, "standard output is not free for the summary; name a file");
    ip_format format = options->sheet ? ip_format_of_path(options->sheet) : IP_FORMAT_NONE;
    if (options->sheet && format != IP_FORMAT_PNG && format != IP_FORMAT_JPEG)
        return ip_fail(error, IP_ERROR_USAGE, "a sheet is a PNG or JPEG file, which %s is not",
                       ip_shown(options->sheet).text);
    return (!options->summary || name_side_file(setup, options->summary, &setup->summary, error)) &&
           (!options->sheet || name_side_file(setup, options->sheet, &setup->sheet, error));
}

static bool choose_plots(ip_setup *setup, ip_error *error) {
    const ip_pipeline *pipeline = setup->options->recipe.pipeline;
    for (int slot = 0; slot < pipeline->report_count; slot++) {
        const ip_stage_use *use = pipeline->reports[slot];
        const ip_reporter *reporter = use->stage->reporter;
        const char *path = reporter->plot ? use->values[reporter->plot_parameter].text : NULL;
        if (!path)
            continue;
        ip_format format = ip_format_of_path(path);
        if (is_standard_output(path) || (format != IP_FORMAT_PNG && format != IP_FORMAT_NONE))
            return ip_fail(error, IP_ERROR_USAGE, "a plot is a PNG file, which %s is not", ip_shown(path).text);
        if (!name_side_file(setup, path, &setup->plots[slot], error))
            return false;
    }
    return true;
}

bool ip_choose_side_files(ip_setup *setup, ip_error *error) {
    return choose_report(setup, error) && choose_closing_files(setup, error) && choose_plots(setup, error);
}
