#include "job/setup/conflicts.h"

#include "job/source/sidecars.h"

bool ip_fail_without_folder(const ip_job_options *options, ip_error *error) {
    return ip_fail(error, IP_ERROR_USAGE, "%s an output folder, as -o out/",
                   options->variant_count ? "--variant needs" : "several formats need");
}

static bool has_floats_in_picture(const ip_setup *setup) {
    const ip_recipe *recipe = &setup->options->recipe;
    for (int output = 0; output < ip_recipe_output_count(recipe); output++)
        if (ip_recipe_pipeline(recipe, output)->makes_floats &&
            ip_recipe_format(recipe, output, setup->format) != IP_FORMAT_NPY)
            return true;
    return false;
}

static bool check_output_options(const ip_setup *setup, ip_error *error) {
    const ip_job_options *options = setup->options;
    const ip_pipeline *pipeline = options->recipe.pipeline;
    if (options->mode == IP_JOB_CHECK && options->output)
        return ip_fail(error, IP_ERROR_USAGE, "check writes no pictures; leave out -o");
    if (!options->output && ip_lists_outputs(options))
        return ip_fail_without_folder(options, error);
    if (options->mode != IP_JOB_CHECK && !options->output && pipeline->report_count == 0)
        return ip_fail(error, IP_ERROR_USAGE, "no output; name a file or a folder with -o, or add a measuring stage");
    if (options->output && has_floats_in_picture(setup))
        return ip_fail(error, IP_ERROR_USAGE, "only .npy holds floating-point samples; use -o NAME.npy or -f npy");
    return setup->format == IP_FORMAT_NONE || ip_format_check_writable(setup->format, error);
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

bool ip_check_conflicts(const ip_setup *setup, ip_error *error) {
    return check_output_options(setup, error) && check_set_options(setup, error);
}

bool ip_check_lossless(const ip_setup *setup, ip_error *error) {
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

bool ip_check_keep_time(const ip_setup *setup, ip_error *error) {
    return !setup->options->keep_time || setup->target == IP_TARGET_FOLDER || setup->target == IP_TARGET_FILE ||
           ip_fail(error, IP_ERROR_USAGE, "--keep-time needs a file for each input, as with -o out/");
}
