#include "job/setup/setup.h"

#include "os/spelling.h"

#include <stdio.h>

static bool folds_case_at(ip_setup *setup, const char *name) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s%.*s", setup->folder, (int)(ip_base_name(name) - name), name);
    uint64_t hash = ip_hash_name(path);
    if (hash != setup->probed_folder)
        setup->folds_case = ip_folds_case(path);
    setup->probed_folder = hash;
    return setup->folds_case;
}

static ip_input *find_output(ip_setup *setup, const char *name, char spelling[PATH_MAX]) {
    uint64_t hash = ip_hash_folded(name);
    for (size_t probe = 0, place; ip_index_next(&setup->outputs, hash, &probe, &place);) {
        ip_input *input = ip_name_at(setup, place, spelling);
        if (input->action != IP_ACTION_OMIT &&
            (strcmp(spelling, name) == 0 || (ip_same_folded(spelling, name) && folds_case_at(setup, name))))
            return input;
    }
    return NULL;
}

ip_input *ip_find_by_output(ip_setup *setup, const char *name) {
    char spelling[PATH_MAX];
    return find_output(setup, name, spelling);
}

static bool same_suffix(const ip_input *a, const ip_input *b) {
    return a->format && b->format && strcmp(strrchr(a->relative, '.'), strrchr(b->relative, '.')) == 0;
}

static bool may_be_earlier_output(const ip_setup *setup, const ip_input *input) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s%s", setup->folder, input->relative);
    return ip_lists_outputs(setup->options) && !setup->options->resume && ip_is_same_file(path, input->path);
}

static bool claim_name(ip_setup *setup, size_t place, ip_error *error) {
    char name[PATH_MAX], other[PATH_MAX];
    const ip_input *second = ip_name_at(setup, place, name), *first = find_output(setup, name, other);
    if (!first) {
        ip_index_add(&setup->outputs, ip_hash_folded(name), place);
        return true;
    }
    bool suffix_helps = !ip_same_folded(first->relative, second->relative) && !setup->options->keep_suffix &&
                        !first->archive && !second->archive && !same_suffix(first, second);
    return ip_fail(error, IP_ERROR_USAGE, "%s and %s would both be written to %s%s; %s%s", ip_shown(first->path).text,
                   ip_shown(second->path).text, ip_shown(name).text,
                   strcmp(other, name) != 0 ? ", since the output folder ignores letter case" : "",
                   suffix_helps ? "--keep-suffix keeps them apart" : "rename one, or give them separate output folders",
                   may_be_earlier_output(setup, first) ? "; add --resume if an earlier run made them" : "");
}

// The output a.png of a.jpg, and the outputs from a folder that is called a.png.
static bool check_folder_names(ip_setup *setup, ip_error *error) {
    const char *previous = "";
    for (size_t i = 0; i < setup->inputs.count; i++) {
        const ip_input *input = &setup->inputs.items[i];
        if (input->problem || input->action == IP_ACTION_OMIT)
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

// With the variants s and x-s, the members a-x.jpg and a.jpg would both give a-x-s.jpg. They are read only later.
static bool check_variants_in_archive(const ip_recipe *recipe, const ip_input *archive, ip_error *error) {
    for (int i = 0; i < recipe->variant_count; i++)
        for (const char *dash = recipe->variants[i].name; (dash = strchr(dash, '-')); dash++)
            for (int other = 0; other < recipe->variant_count; other++)
                if (strcmp(dash + 1, recipe->variants[other].name) == 0)
                    return ip_fail(error, IP_ERROR_USAGE,
                                   "the variants %s and %s could give two members of %s one name; rename one",
                                   recipe->variants[i].name, dash + 1, ip_shown(archive->path).text);
    return true;
}

bool ip_check_collisions(ip_setup *setup, ip_error *error) {
    if (setup->target != IP_TARGET_FOLDER)
        return true;
    if (!ip_index_create(&setup->outputs, ip_output_place(setup, setup->inputs.count, 0), error))
        return false;
    for (size_t i = 0; i < setup->inputs.count; i++) {
        const ip_input *input = &setup->inputs.items[i];
        if (input->archive && !check_variants_in_archive(&setup->options->recipe, input, error))
            return false;
        if (input->problem || input->repeated || input->action == IP_ACTION_OMIT ||
            (input->archive && setup->options->pack))
            continue;
        for (int output = 0; output < ip_output_count(setup, input); output++)
            if (!claim_name(setup, ip_output_place(setup, i, output), error))
                return false;
    }
    return check_folder_names(setup, error);
}
