#include "job/setup/setup.h"

#include "job/source/archive/names.h"
#include "job/source/peek.h"
#include "os/spelling.h"

#include <stdio.h>

enum { LONGEST_SUFFIX = sizeof ".webp" };

static bool is_written_back(ip_format format) {
    return format >= IP_FORMAT_PNG && format <= IP_FORMAT_PNM;
}

static bool may_have_alpha(const ip_setup *setup, const ip_input *input) {
    ip_arena arena = {0};
    ip_header header;
    bool alpha =
        input->type == IP_INPUT_STREAM || (ip_peek_header(input, &setup->options->recipe, SIZE_MAX, &arena, &header) &&
                                           ip_has_alpha(header.shape.channels));
    ip_arena_free(&arena);
    return alpha;
}

// Only HEIC, AVIF and a name without an image suffix make it look into the file.
static void choose_format(const ip_setup *setup, ip_input *input) {
    ip_format own = input->format == IP_FORMAT_NONE ? ip_peek_format(input) : input->format, chosen = setup->format;
    bool heif = own == IP_FORMAT_HEIC || own == IP_FORMAT_AVIF;
    ip_error ignored;
    if (!chosen && is_written_back(own) && ip_format_check_writable(own, &ignored))
        chosen = own;
    if (!chosen)
        chosen = heif && !may_have_alpha(setup, input) ? IP_FORMAT_JPEG : IP_FORMAT_PNG;
    input->output_format = (uint8_t)chosen;
    input->renamed = chosen != own;
}

static bool name_in_folder(const ip_setup *setup, ip_input *input, ip_error *error) {
    if (ip_has_part(input->relative, "..") || ip_has_part(input->relative, IP_STATE_FOLDER))
        return ip_fail(error, IP_ERROR_USAGE,
                       "the listed path %s would lead outside the output folder, or into its state; list absolute "
                       "paths, or paths below the current folder",
                       ip_shown(input->path).text);
    if (strlen(input->relative) + LONGEST_SUFFIX > PATH_MAX)
        input->problem = ENAMETOOLONG;
    if (input->problem)
        input->archive = IP_NO_ARCHIVE;
    else if (!input->archive)
        choose_format(setup, input);
    return ip_check_cancelled(setup->options, error);
}

static uint8_t common_format(const ip_setup *setup) {
    return (uint8_t)(setup->target == IP_TARGET_STACK ? IP_FORMAT_SAMPLES : setup->format);
}

void ip_name_member(const ip_setup *setup, ip_input *member) {
    if (setup->target == IP_TARGET_FOLDER)
        choose_format(setup, member);
    else if (setup->target != IP_TARGET_NONE)
        member->output_format = common_format(setup);
}

bool ip_name_outputs(ip_setup *setup, ip_error *error) {
    for (size_t i = 0; setup->target != IP_TARGET_NONE && i < setup->inputs.count; i++) {
        setup->inputs.items[i].output_format = common_format(setup);
        if (setup->target == IP_TARGET_FOLDER && !name_in_folder(setup, &setup->inputs.items[i], error))
            return false;
    }
    return true;
}

void ip_output_name(const ip_setup *setup, const ip_input *input, char name[PATH_MAX]) {
    bool in_folder = setup->target == IP_TARGET_FOLDER;
    const char *source = in_folder ? input->relative : setup->name;
    size_t length = ip_min_size(strlen(source), PATH_MAX - LONGEST_SUFFIX);
    if (in_folder && input->archive && setup->options->unpack)
        length -= ip_archive_suffix_length(source);
    char *end = mempcpy(name, source, length);
    *end = '\0';
    if (!in_folder || !input->renamed)
        return;
    char *suffix = strrchr(ip_base_name(name), '.');
    if (suffix && input->format != IP_FORMAT_NONE && !setup->options->keep_suffix)
        end = suffix;
    *end++ = '.';
    const char *added = ip_format_suffix(input->output_format);
    memcpy(end, added, strlen(added) + 1);
}

void ip_output_path(const ip_setup *setup, const ip_input *input, ip_text *path) {
    ip_text_clear(path);
    ip_text_add(path, setup->output);
    if (setup->target == IP_TARGET_FOLDER) {
        char name[PATH_MAX];
        ip_output_name(setup, input, name);
        ip_text_add(path, name);
    }
}

const char *ip_journal_key(const ip_setup *setup, const ip_input *input) {
    return setup->target == IP_TARGET_FOLDER ? input->relative
           : setup->target == IP_TARGET_FILE ? setup->name
                                             : input->path;
}

static bool folds_case_at(ip_setup *setup, const char *name) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s%.*s", setup->folder, (int)(ip_base_name(name) - name), name);
    uint64_t hash = ip_hash_name(path);
    if (hash != setup->probed_folder)
        setup->folds_case = ip_folds_case(path);
    setup->probed_folder = hash;
    return setup->folds_case;
}

ip_input *ip_find_by_output(ip_setup *setup, const char *name) {
    uint64_t hash = ip_hash_folded(name);
    for (size_t probe = 0, number; ip_index_next(&setup->outputs, hash, &probe, &number);) {
        char candidate[PATH_MAX];
        ip_input *input = &setup->inputs.items[number];
        ip_output_name(setup, input, candidate);
        if (input->action != IP_ACTION_OMIT &&
            (strcmp(candidate, name) == 0 || (ip_same_folded(candidate, name) && folds_case_at(setup, name))))
            return input;
    }
    return NULL;
}

// After `imgpipe d -o d -f png`, a walk finds a.png beside a.jpg.
static bool is_output_of(const ip_setup *setup, const ip_input *found, const ip_input *source) {
    char path[PATH_MAX];
    return source->record && source->renamed && !found->renamed &&
           snprintf(path, sizeof path, "%s%s", setup->folder, found->relative) < PATH_MAX &&
           ip_is_same_file(path, found->path);
}

static bool settle_collision(ip_setup *setup, ip_input *first, ip_input *second, const char *name, ip_error *error) {
    ip_input *output = is_output_of(setup, first, second) ? first : is_output_of(setup, second, first) ? second : NULL;
    if (output) {
        output->action = IP_ACTION_OMIT;
        return true;
    }
    char other[PATH_MAX];
    ip_output_name(setup, first, other);
    bool suffix_helps = !ip_same_folded(first->relative, second->relative) && !setup->options->keep_suffix &&
                        !first->archive && !second->archive;
    return ip_fail(error, IP_ERROR_USAGE, "%s and %s would both be written to %s%s; %s", ip_shown(first->path).text,
                   ip_shown(second->path).text, ip_shown(name).text,
                   strcmp(other, name) != 0 ? ", since the output folder ignores letter case" : "",
                   suffix_helps ? "--keep-suffix keeps them apart"
                                : "rename one, or give them separate output folders");
}

// The output a.png of a.jpg, and the outputs from a folder that is called a.png.
static bool check_folder_names(ip_setup *setup, ip_error *error) {
    const char *previous = "";
    for (size_t i = 0; i < setup->inputs.count; i++) {
        const ip_input *input = &setup->inputs.items[i];
        if (input->problem)
            continue;
        for (const char *slash = input->relative; (slash = strchr(slash, '/')); slash++) {
            int length = (int)(slash - input->relative);
            if (strncmp(previous, input->relative, (size_t)length + 1) == 0)
                continue;
            char folder[PATH_MAX];
            snprintf(folder, sizeof folder, "%.*s", length, input->relative);
            const ip_input *other = ip_find_by_output(setup, folder);
            if (other)
                return ip_fail(error, IP_ERROR_USAGE,
                               "the output of %s would have the name of the folder that %s needs",
                               ip_shown(other->path).text, ip_shown(input->path).text);
        }
        previous = input->relative;
    }
    return true;
}

bool ip_check_collisions(ip_setup *setup, ip_error *error) {
    if (setup->target != IP_TARGET_FOLDER)
        return true;
    if (!ip_index_create(&setup->outputs, setup->inputs.count, error))
        return false;
    for (size_t i = 0; i < setup->inputs.count; i++) {
        ip_input *input = &setup->inputs.items[i];
        if (input->problem || input->repeated || (input->archive && setup->options->pack))
            continue;
        char name[PATH_MAX];
        ip_output_name(setup, input, name);
        ip_input *other = ip_find_by_output(setup, name);
        if (other && !settle_collision(setup, other, input, name, error))
            return false;
        ip_index_add(&setup->outputs, ip_hash_folded(name), i);
    }
    return check_folder_names(setup, error);
}
