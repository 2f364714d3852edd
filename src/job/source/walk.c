#include "job/source/walk.h"

#include "job/source/archive/names.h"
#include "job/source/braces.h"
#include "job/source/list.h"
#include "job/source/sidecars.h"
#include "os/files.h"
#include "os/output.h"
#include "os/spelling.h"

#include <dirent.h>
#include <fcntl.h>
#include <search.h>
#include <stdlib.h>

typedef struct walk {
    ip_inputs *inputs;
    const ip_job_options *options;
    const char *output_folder;
    ip_error *error;
    ip_text path;          // of the entry in hand
    ip_text folders;       // that are yet to be read, each ended by a NUL
    ip_text links;         // to folders, likewise
    void *entered;         // with --follow-links, a search tree of the folders read
    size_t relative_start; // in `path`
    size_t unusable;       // inputs that were added with a problem
} walk;

static bool add(walk *state, ip_input_type type, int problem) {
    ip_input *input = ip_inputs_add(state->inputs, state->path.data, state->relative_start, type, state->error);
    if (input) {
        input->problem = (int16_t)problem;
        input->archive = problem || input->format ? IP_NO_ARCHIVE : ip_archive_kind_of(input->path);
    }
    state->unusable += problem != 0;
    return input != NULL;
}

static bool pass_over(size_t *count) {
    ++*count;
    return true;
}

static bool is_wanted(const walk *state, const char *name) {
    return ip_has_image_suffix(name) || (state->options->archives && ip_archive_kind_of(name));
}

static bool pass_over_file(walk *state, const char *name) {
    ip_passed_over *passed = &state->inputs->passed_over;
    return ip_has_sidecar_suffix(state->options->sidecars, name) ||
           pass_over(ip_archive_kind_of(name) ? &passed->archives : &passed->not_images);
}

static bool postpone(walk *state, ip_text *paths) {
    ip_text_add_bytes(paths, state->path.data, state->path.length + 1);
    return !paths->failed || ip_fail_memory(state->error);
}

// It looks each time, because another shard may make the output folder during the walk.
static bool is_output_folder(const walk *state) {
    return state->output_folder && ip_is_same_file(state->output_folder, state->path.data);
}

static bool visit_link(walk *state, const char *name) {
    ip_passed_over *passed = &state->inputs->passed_over;
    struct stat target;
    int problem = stat(state->path.data, &target) == 0 ? 0 : errno;
    if (!problem && S_ISDIR(target.st_mode) && state->options->follow_links)
        return is_output_folder(state) ? pass_over(&passed->output_folders) : postpone(state, &state->links);
    if (problem == ELOOP || (!problem && S_ISDIR(target.st_mode)))
        return pass_over(&passed->folder_links);
    if (!is_wanted(state, name))
        return pass_over_file(state, name);
    return problem || S_ISREG(target.st_mode) ? add(state, IP_INPUT_LINK, problem) : pass_over(&passed->special_files);
}

static bool visit(walk *state, const char *name, int type) {
    ip_passed_over *passed = &state->inputs->passed_over;
    if (type == DT_UNKNOWN) {
        struct stat status;
        if (lstat(state->path.data, &status) != 0)
            return add(state, IP_INPUT_FILE, errno);
        type = (int)IFTODT(status.st_mode);
    }
    if (type == DT_DIR)
        return is_output_folder(state) ? pass_over(&passed->output_folders) : postpone(state, &state->folders);
    if (type == DT_LNK)
        return visit_link(state, name);
    if (type != DT_REG)
        return pass_over(&passed->special_files);
    return is_wanted(state, name) ? add(state, IP_INPUT_FILE, 0) : pass_over_file(state, name);
}

static void shorten(ip_text *path, size_t length) {
    path->length = length;
    path->data[length] = '\0';
}

typedef struct folder_id {
    uint64_t device, inode;
} folder_id;

static int compare_folders(const void *a, const void *b) {
    return memcmp(a, b, sizeof(folder_id));
}

static bool note_entry(walk *state, bool *again) {
    struct stat status;
    *again = false;
    if (!state->options->follow_links || stat(state->path.data, &status) != 0)
        return true;
    folder_id *id = malloc(sizeof *id);
    if (!id)
        return ip_fail_memory(state->error);
    *id = (folder_id){status.st_dev, status.st_ino};
    folder_id **noted = (folder_id **)tsearch(id, &state->entered, compare_folders);
    *again = !noted || *noted != id;
    if (*again)
        free(id);
    return noted || ip_fail_memory(state->error); // NOLINT(clang-analyzer-unix.Malloc): the tree has it
}

// A folder that cannot be read becomes a failed input, so that nothing goes missing unnoticed.
static bool read_folder(walk *state) {
    bool again;
    if (!note_entry(state, &again))
        return false;
    if (again)
        return pass_over(&state->inputs->passed_over.folder_links);
    DIR *folder = opendir(state->path.data);
    if (!folder)
        return errno == ENOMEM ? ip_fail_memory(state->error) : add(state, IP_INPUT_FILE, errno);
    size_t length = state->path.length;
    bool good = ip_check_cancelled(state->options, state->error);
    while (good) {
        shorten(&state->path, length);
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry) {
            good = errno == 0 || add(state, IP_INPUT_FILE, errno);
            break;
        }
        const char *name = entry->d_name;
        if (name[0] == '.') {
            state->inputs->passed_over.hidden += !ip_is_plumbing(name);
            continue;
        }
        if (state->path.data[length - 1] != '/')
            ip_text_add(&state->path, "/");
        ip_text_add(&state->path, name);
        good = state->path.failed ? ip_fail_memory(state->error) : visit(state, name, entry->d_type);
    }
    closedir(folder);
    return good;
}

static bool start_at(walk *state, const char *path, size_t relative_start) {
    ip_text_clear(&state->path);
    ip_text_add(&state->path, path);
    state->relative_start = relative_start;
    return !state->path.failed || ip_fail_memory(state->error);
}

// One folder is open at a time, however deep they lie.
static bool walk_tree(walk *state) {
    ip_text *folders = &state->folders;
    bool good = read_folder(state);
    while (good && folders->length > 0) {
        const char *before = memrchr(folders->data, '\0', folders->length - 1);
        folders->length = before ? (size_t)(before + 1 - folders->data) : 0;
        good = start_at(state, folders->data + folders->length, state->relative_start) && read_folder(state);
    }
    return good;
}

// Links come after the real folders and in their paths' order, so that a folder has the same name on every run.
static bool walk_links(walk *state) {
    ip_inputs links = {0};
    bool good = true;
    for (size_t at = 0; good && at < state->links.length; at += strlen(state->links.data + at) + 1)
        good = ip_inputs_add(&links, state->links.data + at, 0, IP_INPUT_LINK, state->error) != NULL;
    ip_text_clear(&state->links);
    ip_inputs_sort(&links, 0);
    for (size_t i = 0; good && i < links.count; i++)
        good = start_at(state, links.items[i].path, state->relative_start) && walk_tree(state);
    ip_inputs_free(&links);
    return good;
}

static bool walk_folder(walk *state) {
    size_t first = state->inputs->count;
    bool good = walk_tree(state);
    while (good && state->links.length > 0)
        good = walk_links(state);
    tdestroy(state->entered, free);
    state->entered = NULL;
    if (state->options->keep_order)
        ip_inputs_sort(state->inputs, first);
    return good;
}

static bool add_argument(walk *state, const char *path) {
    if (!start_at(state, path, (size_t)(ip_base_name(path) - path)))
        return false;
    if (strcmp(path, "-") == 0)
        return state->inputs->several ? ip_fail(state->error, IP_ERROR_USAGE, "standard input must be the only input")
                                      : add(state, IP_INPUT_STREAM, 0);
    struct stat status;
    if (stat(path, &status) != 0)
        return add(state, IP_INPUT_FILE, errno);
    if (S_ISREG(status.st_mode))
        return add(state, IP_INPUT_LISTED, 0);
    if (S_ISDIR(status.st_mode)) {
        state->inputs->several = true;
        state->relative_start = state->path.length;
        return walk_folder(state);
    }
    // Any other pipe was picked up by a wildcard, and might never end.
    if (S_ISFIFO(status.st_mode) &&
        (!state->inputs->several || ip_has_image_suffix(path) || ip_archive_kind_of(path) || ip_names_descriptor(path)))
        return add(state, IP_INPUT_STREAM, 0);
    return pass_over(&state->inputs->passed_over.special_files);
}

static bool add_listed(walk *state, const char *path) {
    struct stat status;
    if (!start_at(state, path, 0))
        return false;
    if (!ip_has_image_suffix(path) && stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return walk_folder(state);
    return add(state, IP_INPUT_LISTED, 0);
}

// A name that exists is never expanded.
static bool add_each(walk *state, const char *pattern, bool (*add_one)(walk *, const char *)) {
    struct stat status;
    if (!strchr(pattern, '{') || !ip_archive_kind_of(pattern) || lstat(pattern, &status) == 0)
        return add_one(state, pattern);
    ip_text names = {0};
    bool good = ip_expand_braces(pattern, &names, state->error);
    state->inputs->several = true;
    for (size_t at = 0; good && at < names.length; at += strlen(names.data + at) + 1)
        good = ip_check_cancelled(state->options, state->error) && add_one(state, names.data + at);
    ip_text_free(&names);
    return good;
}

static bool add_list(walk *state) {
    ip_text paths = {0};
    bool good = ip_read_list(state->options, &paths, state->error);
    for (size_t at = 0; good && at < paths.length; at += strlen(paths.data + at) + 1)
        good = paths.data[at] == '\0' || add_each(state, paths.data + at, add_listed);
    ip_text_free(&paths);
    return good;
}

static bool explain_no_image(const ip_inputs *inputs, const ip_job_options *options, ip_error *error) {
    if (inputs->count > 0) {
        errno = inputs->items[0].problem;
        return ip_fail_system(error, IP_ERROR_USAGE, "open", inputs->items[0].path);
    }
    if (options->input_count == 0 && !options->files_from)
        return ip_fail(error, IP_ERROR_USAGE, "no input; name a file or a folder");
    const ip_passed_over *passed = &inputs->passed_over;
    return ip_fail(error, IP_ERROR_USAGE, "no image found in %s%s; passed over: %zu hidden, %zu others%s",
                   ip_shown(options->input_count ? options->inputs[0] : options->files_from).text,
                   options->input_count > 1 ? " or the other inputs" : "", passed->hidden,
                   passed->not_images + passed->folder_links + passed->special_files + passed->output_folders +
                       passed->archives,
                   passed->archives ? "; --archives reads the archives among them" : "");
}

// An archive's rows and a pack's samples come with their writing, which cannot be repeated.
static bool put_in_order(ip_inputs *inputs, const ip_job_options *options, bool into_folder, ip_error *error) {
    if (!options->keep_order)
        ip_inputs_sort(inputs, 0);
    if (!ip_inputs_mark_repeats(inputs, !options->keep_order, into_folder, error))
        return false;
    for (ip_input *input = inputs->items; input < inputs->items + inputs->count; input++) {
        if (input->repeated && (!options->keep_order || options->pack || (into_folder && input->archive))) {
            input->action = IP_ACTION_OMIT;
            inputs->passed_over.repeats++;
        }
    }
    ip_inputs_remove_omitted(inputs);
    return true;
}

bool ip_inputs_gather(ip_inputs *inputs, const ip_job_options *options, const char *output_folder, ip_error *error) {
    walk state = {.inputs = inputs, .options = options, .output_folder = output_folder, .error = error};
    inputs->several = options->input_count > 1 || options->files_from;
    bool good = true;
    for (size_t i = 0; good && i < options->input_count; i++)
        good = add_each(&state, options->inputs[i], add_argument);
    good = good && (!options->files_from || add_list(&state));
    ip_text_free(&state.path);
    ip_text_free(&state.folders);
    ip_text_free(&state.links);
    if (!good)
        return false;
    if (inputs->count == state.unusable)
        return explain_no_image(inputs, options, error);
    return put_in_order(inputs, options, output_folder != NULL, error);
}
