// The files that the user named as outputs must differ from each other, from the inputs and from a folder's outputs.
#include "job/setup/setup.h"
#include "os/output.h"
#include "os/spelling.h"

#include <stdio.h>

static bool is_file(const char *path, const char *file) {
    return path && ip_is_same_file(path, file);
}

// The shell may have opened the file for us, as in `imgpipe - -o a.png < a.png`.
static bool reads_file(const ip_job_options *options, const char *path, const char *file) {
    struct stat opened, named;
    if (path && strcmp(path, "-") == 0)
        return fstat(options->standard_input, &opened) == 0 && stat(file, &named) == 0 &&
               ip_same_inode(&opened, &named);
    return is_file(path, file);
}

// A report is rewritten run after run. Looking at every input for it would be slow, so its name has to fit.
static ip_input *find_input(const ip_setup *setup, const char *resolved) {
    ip_format format = ip_format_of_path(resolved);
    bool any_name = (format != IP_FORMAT_NONE && format != IP_FORMAT_NPY) || setup->inputs.count == 1;
    for (size_t i = 0; i < setup->inputs.count; i++) {
        ip_input *input = &setup->inputs.items[i];
        bool fits = any_name || input->type == IP_INPUT_LINK ||
                    ip_same_folded(ip_base_name(input->path), ip_base_name(resolved));
        if (fits && input->type != IP_INPUT_STREAM && is_file(input->path, resolved))
            return input;
    }
    return NULL;
}

// The file that a stage loaded, such as a watermark.
static bool is_stage_file(const ip_recipe *recipe, const char *file) {
    for (int output = 0; output < ip_recipe_output_count(recipe); output++) {
        const ip_pipeline *pipeline = ip_recipe_pipeline(recipe, output);
        for (int i = 0; i < pipeline->use_count; i++)
            if (is_file(ip_file_of_stage(&pipeline->uses[i]), file))
                return true;
    }
    return false;
}

static bool check_existing(ip_setup *setup, const char *path, const char *resolved, ip_error *error) {
    struct stat file;
    if (stat(resolved, &file) != 0)
        return true;
    if (S_ISDIR(file.st_mode))
        return ip_fail(error, IP_ERROR_USAGE, "%s is a folder, where a file is needed", ip_shown(path).text);
    ip_input *input = find_input(setup, resolved);
    bool picture = path == setup->output && setup->target == IP_TARGET_FILE;
    if (input && picture) {
        input->action = IP_ACTION_REPLACE_INPUT;
        setup->in_place = true;
        return true;
    }
    bool streamed = setup->inputs.items[0].type == IP_INPUT_STREAM &&
                    reads_file(setup->options, setup->inputs.items[0].path, resolved);
    if (streamed && picture)
        return ip_fail(error, IP_ERROR_USAGE,
                       "the output %s is the input, on standard input; name it as the input too, and add --overwrite",
                       ip_shown(path).text);
    bool holds_hashes = false;
    for (size_t i = 0; i < setup->options->hash_count; i++)
        holds_hashes = holds_hashes || is_file(setup->options->hashes[i], resolved);
    if (input || streamed || holds_hashes || reads_file(setup->options, setup->options->files_from, resolved) ||
        (!(picture && setup->options->overwrite) && is_stage_file(&setup->options->recipe, resolved)))
        return ip_fail(error, IP_ERROR_USAGE, "%s is an input and would be replaced; choose another name",
                       ip_shown(path).text);
    return true;
}

static bool is_folder_output(ip_setup *setup, const char *resolved) {
    char root[PATH_MAX];
    if (setup->target != IP_TARGET_FOLDER || !ip_resolve(setup->folder, root))
        return false;
    size_t length = root[1] ? strlen(root) : 0;
    return strncmp(resolved, root, length) == 0 &&
           (!resolved[length] || (resolved[length] == '/' && ip_find_by_output(setup, resolved + length + 1)));
}

static bool is_same_place(const char *a, const char *b) {
    char parent[PATH_MAX];
    return strcmp(a, b) == 0 || (ip_same_folded(a, b) && ip_parent_of(a, parent) && ip_folds_case(parent));
}

static bool check_file(ip_setup *setup, const char *const *paths, size_t number, ip_error *error) {
    char resolved[PATH_MAX], earlier[PATH_MAX];
    if (!*ip_base_name(paths[number]))
        return ip_fail(error, IP_ERROR_USAGE, "%s names a folder, where a file is needed",
                       ip_shown(paths[number]).text);
    if (!ip_resolve(paths[number], resolved))
        return ip_fail_system(error, IP_ERROR_USAGE, "use the output", paths[number]);
    bool taken = is_folder_output(setup, resolved);
    for (size_t i = 0; i < number; i++)
        taken = taken || (paths[i] && ip_resolve(paths[i], earlier) && is_same_place(earlier, resolved));
    if (taken)
        return ip_fail(error, IP_ERROR_USAGE, "two outputs would be written to %s", ip_shown(paths[number]).text);
    return check_existing(setup, paths[number], resolved, error);
}

// An output takes the place of a link, so both the link and its target count.
static bool is_replaced_in_folder(ip_setup *setup, const char *path) {
    char parent[PATH_MAX], resolved[PATH_MAX], link[PATH_MAX];
    return (ip_resolve(path, resolved) && is_folder_output(setup, resolved)) ||
           (ip_parent_of(path, parent) && ip_resolve(parent, resolved) &&
            snprintf(link, sizeof link, "%s/%s", resolved, ip_base_name(path)) < PATH_MAX &&
            is_folder_output(setup, link));
}

// With its watermark replaced, a job could not be resumed, and its shards would lay different marks.
static bool check_stage_files(ip_setup *setup, const ip_pipeline *pipeline, ip_error *error) {
    for (int i = 0; i < pipeline->use_count; i++) {
        const char *path = ip_file_of_stage(&pipeline->uses[i]);
        if (path && is_replaced_in_folder(setup, path))
            return ip_fail(error, IP_ERROR_USAGE,
                           "an output would replace %s, which %s needs; move it out of the output folder",
                           ip_shown(path).text, pipeline->uses[i].stage->name);
    }
    return true;
}

bool ip_survey_named_files(ip_setup *setup, ip_error *error) {
    const char *paths[4 + IP_MAX_REPORTS] = {setup->name ? setup->output : NULL, setup->report, setup->summary,
                                             setup->sheet};
    memcpy(paths + 4, setup->plots, sizeof setup->plots);
    for (size_t i = 0; i < IP_COUNT_OF(paths); i++)
        if (paths[i] && !ip_is_stream(paths[i]) && !check_file(setup, paths, i, error))
            return false;
    for (int output = 0; output < ip_recipe_output_count(&setup->options->recipe); output++)
        if (!check_stage_files(setup, ip_recipe_pipeline(&setup->options->recipe, output), error))
            return false;
    return true;
}
