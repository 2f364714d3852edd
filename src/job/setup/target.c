#include "job/setup/conflicts.h"
#include "job/setup/setup.h"
#include "job/setup/side_files.h"
#include "job/source/archive/names.h"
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
        return ip_fail_without_folder(setup->options, error);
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

bool ip_setup_start(ip_setup *setup, ip_error *error) {
    const ip_job_options *options = setup->options;
    setup->format = options->recipe.encode.format;
    return (!options->output || choose_target(setup, options->output, error)) && ip_check_conflicts(setup, error) &&
           ip_choose_side_files(setup, error) && ip_inputs_gather(&setup->inputs, options, setup->folder, error) &&
           recognise_stream(setup, error) && check_archives(setup, error) && ip_check_lossless(setup, error) &&
           fit_target_to_inputs(setup, error) && ip_check_keep_time(setup, error);
}

void ip_setup_free(ip_setup *setup) {
    ip_inputs_free(&setup->inputs);
    ip_index_free(&setup->outputs);
    ip_arena_free(&setup->arena);
}
