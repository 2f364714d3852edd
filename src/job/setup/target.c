#include "job/setup/setup.h"
#include "job/source/archive/names.h"
#include "job/source/sidecars.h"
#include "job/source/stream.h"
#include "job/source/walk.h"
#include "os/output.h"
#include "os/spelling.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static bool choose_folder(ip_setup *setup, const char *path, ip_error *error) {
    char slashed[PATH_MAX];
    struct stat status;
    errno = ENAMETOOLONG;
    if (snprintf(slashed, sizeof slashed, "%s%s", path, *ip_base_name(path) ? "/" : "") >= PATH_MAX ||
        (stat(slashed, &status) != 0 && (errno == ENOTDIR || errno == ENAMETOOLONG)))
        return ip_fail_system(error, IP_ERROR_USAGE, "use the output folder", path);
    setup->target = IP_TARGET_FOLDER;
    setup->state_owner = IP_FOLDER_OWNER;
    setup->output = setup->folder = ip_arena_copy_string(&setup->arena, slashed);
    return setup->output || ip_fail_memory(error);
}

static bool fail_without_folder(const ip_job_options *options, ip_error *error) {
    return ip_fail(error, IP_ERROR_USAGE, "%s an output folder, as -o out/",
                   options->variant_count ? "--variant needs" : "several formats need");
}

static bool choose_target(ip_setup *setup, const char *path, ip_error *error) {
    struct stat status;
    ip_format by_suffix = ip_format_of_path(path);
    bool stream = ip_is_stream(path);
    if (!*path)
        return ip_fail(error, IP_ERROR_USAGE, "the name of the output is empty");
    if (!stream &&
        (by_suffix == IP_FORMAT_NONE || !*ip_base_name(path) || (stat(path, &status) == 0 && S_ISDIR(status.st_mode))))
        return choose_folder(setup, path, error);
    if (ip_lists_outputs(setup->options))
        return fail_without_folder(setup->options, error);
    if (by_suffix == IP_FORMAT_NONE && setup->format == IP_FORMAT_NONE)
        return ip_fail(error, IP_ERROR_USAGE, "-o %s needs a format, such as -f png", ip_shown(path).text);
    if (by_suffix != IP_FORMAT_NONE && !ip_format_check_writable(by_suffix, error)) {
        ip_prefix_error(error, "%s: ", ip_shown(path).text);
        return false;
    }
    if (by_suffix != IP_FORMAT_NONE && setup->format != IP_FORMAT_NONE && by_suffix != setup->format)
        return ip_fail(error, IP_ERROR_USAGE, "-f %s contradicts the suffix of %s", ip_format_name(setup->format),
                       ip_shown(path).text);
    setup->format = setup->format == IP_FORMAT_NONE ? by_suffix : setup->format;
    setup->target = stream ? IP_TARGET_STREAM : IP_TARGET_FILE;
    setup->output = path;
    return true;
}

// Files in one folder share its state folder, under names of their own. The shards of a stack share one name.
static bool locate_file(ip_setup *setup, ip_error *error) {
    char resolved[PATH_MAX], parent[PATH_MAX], owner[24];
    const char *typed = setup->output;
    if (setup->target == IP_TARGET_STACK && !(setup->output = ip_shard_path(&setup->shard, typed, &setup->arena)))
        return ip_fail_memory(error);
    if (!ip_resolve(setup->output, resolved) || !ip_parent_of(resolved, parent))
        return ip_fail_system(error, IP_ERROR_USAGE, "use the output", setup->output);
    snprintf(owner, sizeof owner, "%016" PRIx64,
             ip_hash_name(ip_base_name(setup->target == IP_TARGET_STACK ? typed : resolved)));
    setup->folder = ip_arena_copy_string(&setup->arena, parent);
    setup->name = ip_arena_copy_string(&setup->arena, ip_base_name(resolved));
    setup->state_owner = ip_arena_copy_string(&setup->arena, owner);
    return (setup->folder && setup->name && setup->state_owner) || ip_fail_memory(error);
}

static bool is_nameless(const ip_input *input) {
    return input->type == IP_INPUT_STREAM && !input->archive &&
           (strcmp(input->path, "-") == 0 || ip_names_descriptor(input->path));
}

// Only its first bytes tell whether a lone stream is a tar.
static bool recognise_stream(ip_setup *setup, ip_error *error) {
    const ip_job_options *options = setup->options;
    ip_inputs *inputs = &setup->inputs;
    ip_input *input = inputs->items;
    bool wants_picture =
        setup->target == IP_TARGET_STREAM || (setup->target == IP_TARGET_FILE && setup->format != IP_FORMAT_NPY);
    bool has_to_know = options->mode != IP_JOB_DRY_RUN || setup->target == IP_TARGET_FOLDER;
    if (inputs->several || !is_nameless(input) || wants_picture || !has_to_know ||
        (strcmp(input->path, "-") == 0 && isatty(options->standard_input)))
        return true;
    ip_stream start = {input->path, SIZE_MAX, .enough = IP_TAR_TELLING_BYTES};
    if (!ip_read_stream(options, start, IP_ERROR_USAGE, &inputs->stream, error))
        return false;
    if (ip_starts_like_tar((ip_bytes){(const uint8_t *)inputs->stream.data, inputs->stream.length})) {
        input->archive = IP_ARCHIVE_TAR;
        input->relative = "stdin.tar";
    }
    return true;
}

static bool check_archives(ip_setup *setup, ip_error *error) {
    bool one_picture =
        (setup->target == IP_TARGET_FILE || setup->target == IP_TARGET_STREAM) && setup->format != IP_FORMAT_NPY;
    for (const ip_input *input = setup->inputs.items; input < setup->inputs.items + setup->inputs.count; input++) {
        if (input->type == IP_INPUT_STREAM && setup->sheet)
            return ip_fail(error, IP_ERROR_USAGE,
                           "--sheet reads the dropped inputs again, which a pipe does not allow");
        if (input->archive && one_picture)
            return ip_fail(error, IP_ERROR_USAGE,
                           "the archive %s cannot go into the one picture %s; name a folder, as -o out/",
                           ip_shown(input->path).text, ip_shown(setup->output).text);
        setup->inputs.several = setup->inputs.several || input->archive;
    }
    return true;
}

static bool has_nameless_input(const ip_inputs *inputs) {
    for (const ip_input *input = inputs->items; input < inputs->items + inputs->count; input++)
        if (is_nameless(input))
            return true;
    return false;
}

static bool fit_target_to_inputs(ip_setup *setup, ip_error *error) {
    if (setup->target == IP_TARGET_FOLDER && has_nameless_input(&setup->inputs))
        return ip_fail(error, IP_ERROR_USAGE, "a stream has no name to give a file in %s; name the file with -o",
                       ip_shown(setup->output).text);
    if (setup->target == IP_TARGET_NONE || setup->target == IP_TARGET_FOLDER)
        return true;
    if (setup->format == IP_FORMAT_NPY && setup->inputs.several) {
        if (setup->target == IP_TARGET_STREAM)
            return ip_fail(error, IP_ERROR_USAGE, "a stack of several inputs needs a file; use -o NAME.npy");
        setup->target = IP_TARGET_STACK;
    } else if (setup->inputs.count > 1) {
        return ip_fail(error, IP_ERROR_USAGE, "%zu inputs cannot go into the one picture %s; name a folder, as -o out/",
                       setup->inputs.count, ip_shown(setup->output).text);
    }
    return setup->target == IP_TARGET_STREAM || locate_file(setup, error);
}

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

static bool has_floats_in_picture(const ip_setup *setup) {
    const ip_recipe *recipe = &setup->options->recipe;
    for (int output = 0; output < ip_recipe_output_count(recipe); output++)
        if (ip_recipe_pipeline(recipe, output)->makes_floats &&
            ip_recipe_format(recipe, output, setup->format) != IP_FORMAT_NPY)
            return true;
    return false;
}

static bool check_options(const ip_setup *setup, ip_error *error) {
    const ip_job_options *options = setup->options;
    const ip_pipeline *pipeline = options->recipe.pipeline;
    if (options->mode == IP_JOB_CHECK && options->output)
        return ip_fail(error, IP_ERROR_USAGE, "check writes no pictures; leave out -o");
    if (!options->output && ip_lists_outputs(options))
        return fail_without_folder(options, error);
    if (options->mode != IP_JOB_CHECK && !options->output && pipeline->report_count == 0)
        return ip_fail(error, IP_ERROR_USAGE, "no output; name a file or a folder with -o, or add a measuring stage");
    if (options->output && has_floats_in_picture(setup))
        return ip_fail(error, IP_ERROR_USAGE, "only .npy holds floating-point samples; use -o NAME.npy or -f npy");
    return setup->format == IP_FORMAT_NONE || ip_format_check_writable(setup->format, error);
}

static bool check_lossless(const ip_setup *setup, ip_error *error) {
    const ip_recipe *recipe = &setup->options->recipe;
    if (!recipe->encode.lossless || setup->format != IP_FORMAT_JPEG || recipe->format_count > 1)
        return true;
    for (size_t i = 0; i < setup->inputs.count; i++)
        if (setup->inputs.items[i].format == IP_FORMAT_JPEG || setup->inputs.items[i].format == IP_FORMAT_NONE)
            return true;
    return setup->inputs.count == 0 ||
           ip_fail(error, IP_ERROR_USAGE,
                   "JPEG cannot be --lossless, unless it comes from a JPEG; write WebP, PNG or TIFF");
}

static bool check_set_options(const ip_setup *setup, ip_error *error) {
    const ip_job_options *options = setup->options;
    const char *for_folder = options->pack       ? "pack"
                             : options->unpack   ? "unpack"
                             : options->sidecars ? "sidecars"
                                                 : NULL;
    if (for_folder && setup->target != IP_TARGET_FOLDER)
        return ip_fail(error, IP_ERROR_USAGE, "--%s needs an output folder, as -o out/", for_folder);
    if (options->pack < 0)
        return ip_fail(error, IP_ERROR_USAGE, "--pack needs at least 1 sample to an archive");
    if (options->pack && options->unpack)
        return ip_fail(error, IP_ERROR_USAGE, "--pack and --unpack contradict each other");
    if (options->dedupe && (options->dedupe_distance < 0 || options->dedupe_distance > IP_FARTHEST_DUPLICATE))
        return ip_fail(error, IP_ERROR_USAGE, "--dedupe takes from 0 to %d bits", IP_FARTHEST_DUPLICATE);
    if (options->recipe.pages.first && (options->dedupe || options->sheet))
        return ip_fail(error, IP_ERROR_USAGE,
                       "--%s takes each file for one picture, so it cannot go with --pages; first write the pages as "
                       "files, with -f png",
                       options->dedupe ? "dedupe" : "sheet");
    if (options->hash_count && !options->dedupe)
        return ip_fail(error, IP_ERROR_USAGE, "--hashes serves --dedupe, which is missing");
    if (options->dedupe && setup->shard.count > 1 && !options->hash_count)
        return ip_fail(error, IP_ERROR_USAGE,
                       "a shard sees only its own inputs, so --dedupe needs --hashes with the reports of a first run "
                       "over the whole set, such as -p phash --report hashes.jsonl");
    return ip_check_sidecar_suffixes(options->sidecars, error);
}

static bool check_keep_time(const ip_setup *setup, ip_error *error) {
    return !setup->options->keep_time || setup->target == IP_TARGET_FOLDER || setup->target == IP_TARGET_FILE ||
           ip_fail(error, IP_ERROR_USAGE, "--keep-time needs a file for each input, as with -o out/");
}

bool ip_setup_start(ip_setup *setup, ip_error *error) {
    const ip_job_options *options = setup->options;
    setup->format = options->recipe.encode.format;
    return (!options->output || choose_target(setup, options->output, error)) && check_options(setup, error) &&
           check_set_options(setup, error) && choose_report(setup, error) && choose_closing_files(setup, error) &&
           choose_plots(setup, error) && ip_inputs_gather(&setup->inputs, options, setup->folder, error) &&
           recognise_stream(setup, error) && check_archives(setup, error) && check_lossless(setup, error) &&
           fit_target_to_inputs(setup, error) && check_keep_time(setup, error);
}

void ip_setup_free(ip_setup *setup) {
    ip_inputs_free(&setup->inputs);
    ip_index_free(&setup->outputs);
    ip_arena_free(&setup->arena);
}
