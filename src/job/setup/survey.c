// Which outputs of a folder exist already, and which of those are inputs.
//
// A file is known by its folder's inode and its own name. That sees through links, mounts and other spellings, and
// keeps hard links apart, which are replaced one by one.
#include "job/setup/setup.h"

#include "os/spelling.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct folder_id {
    dev_t device;
    ino_t inode; // 0 when there is no such folder
} folder_id;

// Sorted paths come folder by folder, so remembering the last one saves nearly every look.
typedef struct last_folder {
    char path[PATH_MAX];
    folder_id id;
    bool empty;
} last_folder;

typedef struct survey {
    ip_setup *setup;
    int root;
    folder_id *folders; // of each input's outputs
    ip_index places;    // the outputs by their folder and name
    last_folder input_folder, output_folder;
} survey;

static bool moves_on(last_folder *last, const char *path) {
    char parent[PATH_MAX];
    if (!ip_parent_of(path, parent) || strcmp(parent, last->path) == 0)
        return false;
    memcpy(last->path, parent, strlen(parent) + 1);
    return true;
}

static folder_id identify(const char *base, const char *path) {
    char joined[2 * PATH_MAX], spelled[PATH_MAX];
    struct stat status;
    snprintf(joined, sizeof joined, "%s%s", base, path);
    return stat(ip_true_path(joined, spelled) ? spelled : joined, &status) == 0
               ? (folder_id){status.st_dev, status.st_ino}
               : (folder_id){0};
}

static bool same_folder(folder_id a, folder_id b) {
    return a.inode == b.inode && a.device == b.device;
}

static uint64_t hash_place(folder_id folder, const char *path) {
    return ip_hash_folded(ip_base_name(path)) + folder.inode * 0x9E3779B97F4A7C15U;
}

static bool is_empty(int base, const char *path) {
    int descriptor = openat(base, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!folder) {
        ip_close(&descriptor);
        return false;
    }
    const struct dirent *entry;
    errno = 0;
    do
        entry = readdir(folder);
    while (entry && ip_is_plumbing(entry->d_name));
    bool empty = !entry && errno == 0;
    closedir(folder);
    return empty;
}

// Else `culprit` is the first folder above the name that is no real one.
static bool way_is_clear(int root, const char *name, char culprit[PATH_MAX], bool *is_link) {
    for (const char *slash = name; (slash = strchr(slash, '/')); slash++) {
        struct stat status;
        snprintf(culprit, PATH_MAX, "%.*s", (int)(slash - name), name);
        if (fstatat(root, culprit, &status, AT_SYMLINK_NOFOLLOW) != 0)
            break;
        *is_link = S_ISLNK(status.st_mode);
        if (!S_ISDIR(status.st_mode))
            return false;
    }
    return true;
}

static bool check_way_down(const survey *state, const char *name, ip_error *error) {
    char folder[PATH_MAX];
    bool link;
    return way_is_clear(state->root, name, folder, &link) ||
           ip_fail(error, IP_ERROR_USAGE, "%s%s is %s; move it away, or choose another output folder",
                   ip_shown(state->setup->folder).text, ip_shown(folder).text,
                   link ? "a link, which could lead outside the output folder"
                        : "a file where the outputs need a folder");
}

static bool look_at_output(survey *state, size_t number, int output, ip_error *error) {
    ip_input *input = &state->setup->inputs.items[number];
    last_folder *folder = &state->output_folder;
    char name[PATH_MAX];
    ip_output_name(state->setup, input, output, name);
    if (moves_on(folder, name)) {
        if (!check_way_down(state, name, error))
            return false;
        folder->id = identify(state->setup->folder, folder->path);
        folder->empty = !folder->id.inode || is_empty(state->root, folder->path);
    }
    if (folder->empty)
        return true;
    state->folders[number] = folder->id;
    ip_index_add(&state->places, hash_place(folder->id, name), ip_output_place(state->setup, number, output));
    struct stat status;
    if (input->foreign || fstatat(state->root, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return true;
    input->action = IP_ACTION_REPLACE;
    if (input->archive && state->setup->options->unpack) {
        memcpy(name + strlen(name), "/", 2);
        return check_way_down(state, name, error);
    }
    return !S_ISDIR(status.st_mode) || ip_fail(error, IP_ERROR_USAGE, "the output %s%s is a folder",
                                               ip_shown(state->setup->folder).text, ip_shown(name).text);
}

static bool look_at_outputs(survey *state, size_t number, ip_error *error) {
    for (int output = 0; output < ip_output_count(state->setup, &state->setup->inputs.items[number]); output++)
        if (!look_at_output(state, number, output, error))
            return false;
    return true;
}

// For an output and a path in the same folder.
static bool is_named(const survey *state, const char *output, const char *path) {
    char joined[2 * PATH_MAX], spelled[2][PATH_MAX];
    if (strcmp(ip_base_name(output), ip_base_name(path)) == 0)
        return true;
    snprintf(joined, sizeof joined, "%s%s", state->setup->folder, output);
    return ip_same_folded(ip_base_name(output), ip_base_name(path)) && ip_true_path(joined, spelled[0]) &&
           ip_true_path(path, spelled[1]) && strcmp(spelled[0], spelled[1]) == 0;
}

static const ip_input *writer_of(const survey *state, folder_id folder, const char *path, bool numbered_only) {
    uint64_t hash = hash_place(folder, path);
    for (size_t probe = 0, place; ip_index_next(&state->places, hash, &probe, &place);) {
        char name[PATH_MAX];
        const ip_input *input = ip_name_at(state->setup, place, name);
        if (same_folder(state->folders[input - state->setup->inputs.items], folder) && is_named(state, name, path) &&
            (!numbered_only || ip_place_numbers_pages(state->setup, place)))
            return input;
    }
    return NULL;
}

// The input whose output, or a page of that, would take the place of `path`; or NULL.
static const ip_input *replacer_of(const survey *state, folder_id folder, const char *path) {
    char first[PATH_MAX];
    const ip_input *input = writer_of(state, folder, path, false);
    return input || !ip_name_of_first_page(state->setup, path, first) ? input : writer_of(state, folder, first, true);
}

static const ip_input *replacer_of_target(const survey *state, const ip_input *input) {
    struct stat status;
    char target[PATH_MAX], parent[PATH_MAX];
    bool link = input->type == IP_INPUT_LINK ||
                (input->type == IP_INPUT_LISTED && lstat(input->path, &status) == 0 && S_ISLNK(status.st_mode));
    if (!link || !realpath(input->path, target) || !ip_parent_of(target, parent))
        return NULL;
    return replacer_of(state, identify("", parent), target);
}

static bool look_at_input(survey *state, size_t number, ip_error *error) {
    ip_input *input = &state->setup->inputs.items[number];
    last_folder *folder = &state->input_folder;
    if (moves_on(folder, input->path))
        folder->id = identify("", folder->path);
    input->beside_output = folder->id.inode && same_folder(folder->id, state->folders[number]);
    const ip_input *by_name = replacer_of(state, folder->id, input->path);
    const ip_input *by_target = replacer_of_target(state, input);
    const ip_input *other = by_name && by_name != input ? by_name : by_target != input ? by_target : NULL;
    bool has_siblings =
        input->is_picture && (ip_lists_outputs(state->setup->options) || ip_numbers_pages(state->setup, input, 0));
    // Were it replaced, an output that is missing could never be made from it again.
    if (has_siblings && (by_name == input || by_target == input))
        return ip_fail(error, IP_ERROR_USAGE,
                       "an output would replace %s, from which the others are made; choose another output folder, or "
                       "leave that format out",
                       ip_shown(input->path).text);
    if (other && by_name == input) {
        // In place, a link to another input shows that one's result. Replacing it too could apply the stages twice.
        input->action = IP_ACTION_OMIT;
        state->setup->inputs.passed_over.special_files++;
    } else if (other) {
        return ip_fail(error, IP_ERROR_USAGE,
                       "the output of %s would replace %s, another input, perhaps before it is read; choose another "
                       "output folder%s",
                       ip_shown(other->path).text, ip_shown(input->path).text,
                       has_siblings && !state->setup->options->resume ? ", or add --resume if an earlier run made it"
                                                                      : "");
    } else if ((by_name || by_target) && input->archive) {
        return ip_fail(error, IP_ERROR_USAGE,
                       "the output would replace the archive %s, and lose the samples that are left out; choose "
                       "another output folder",
                       ip_shown(input->path).text);
    } else if ((by_name || by_target) && input->action == IP_ACTION_REPLACE) {
        input->action = IP_ACTION_REPLACE_INPUT;
        state->setup->in_place = true;
    }
    return true;
}

static bool look_at_each(survey *state, bool (*look)(survey *, size_t, ip_error *), ip_error *error) {
    const ip_inputs *inputs = &state->setup->inputs;
    for (size_t i = 0; i < inputs->count; i++) {
        if (inputs->items[i].problem || inputs->items[i].repeated || inputs->items[i].action == IP_ACTION_OMIT)
            continue;
        if (!ip_check_cancelled(state->setup->options, error) || !look(state, i, error))
            return false;
    }
    return true;
}

bool ip_survey_outputs(ip_setup *setup, ip_error *error) {
    if (setup->target != IP_TARGET_FOLDER || setup->options->pack)
        return true;
    survey state = {.setup = setup, .root = ip_open_folder(AT_FDCWD, setup->folder, false)};
    if (state.root < 0)
        return errno == ENOENT || ip_fail_writing(error, setup->folder);
    bool good = true;
    if (!is_empty(state.root, ".")) {
        state.folders = calloc(setup->inputs.count, sizeof *state.folders);
        good = (state.folders || ip_fail_memory(error)) &&
               ip_index_create(&state.places, ip_output_place(setup, setup->inputs.count, 0), error) &&
               look_at_each(&state, look_at_outputs, error) && look_at_each(&state, look_at_input, error);
    }
    free(state.folders);
    ip_index_free(&state.places);
    ip_close(&state.root);
    return good;
}
