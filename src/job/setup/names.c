#include "job/setup/setup.h"

#include "codec/pages/join.h"
#include "job/source/archive/names.h"
#include "job/source/peek.h"

#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_SUFFIX = sizeof "-.webp" + IP_LONGEST_VARIANT_NAME + IP_PAGE_IN_NAME };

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
    input->own_format = (uint8_t)own;
    input->is_picture = true;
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

int ip_output_count(const ip_setup *setup, const ip_input *input) {
    return input->is_picture ? ip_recipe_output_count(&setup->options->recipe) : 1;
}

ip_format ip_output_format(const ip_setup *setup, const ip_input *input, int output) {
    return ip_recipe_format(&setup->options->recipe, output, input->output_format);
}

static void change_suffix(const ip_setup *setup, const ip_input *input, ip_format format, char *name) {
    char *suffix = strrchr(ip_base_name(name), '.');
    char *end = suffix && input->format != IP_FORMAT_NONE && !setup->options->keep_suffix ? suffix : strchr(name, '\0');
    *end++ = '.';
    memcpy(end, ip_format_suffix(format), strlen(ip_format_suffix(format)) + 1);
}

static char *end_of_stem(char *name) {
    char *dot = strrchr(ip_base_name(name), '.');
    return dot ? dot : strchr(name, '\0');
}

static void add_to_stem(char *name, const char *variant) {
    char *end = end_of_stem(name);
    size_t length = strlen(variant);
    memmove(end + 1 + length, end, strlen(end) + 1);
    *end = '-';
    memcpy(end + 1, variant, length); // NOLINT(bugprone-not-null-terminated-result): the suffix follows
}

static void add_page(char *name, int page) {
    char digits[16];
    snprintf(digits, sizeof digits, "%04d", page);
    add_to_stem(name, digits);
}

// Gives the number, or 0 for a name without one, which stays as it is.
static long remove_page(char *name) {
    char *end = end_of_stem(name), *dash = memrchr(name, '-', (size_t)(end - name));
    if (!dash || dash + 1 == end || dash + 1 + strspn(dash + 1, "0123456789") != end)
        return 0;
    long page = strtol(dash + 1, NULL, 10);
    memmove(dash, end, strlen(end) + 1);
    return page;
}

bool ip_numbers_pages(const ip_setup *setup, const ip_input *input, int output) {
    ip_format format = ip_output_format(setup, input, output);
    return setup->options->recipe.pages.first && input->is_picture && !ip_format_joins_pages(format) &&
           !ip_format_is_array(format);
}

void ip_name_page(const ip_setup *setup, char *name, int page) {
    if (setup->target == IP_TARGET_FOLDER)
        remove_page(name);
    add_page(name, page);
}

bool ip_name_of_first_page(const ip_setup *setup, const char *name, char first[PATH_MAX]) {
    ip_page_range asked = setup->options->recipe.pages;
    if (!asked.first || strlen(name) + IP_PAGE_IN_NAME >= PATH_MAX)
        return false;
    memcpy(first, name, strlen(name) + 1);
    long page = remove_page(first);
    if (page <= asked.first || page > asked.last)
        return false;
    add_page(first, (int)page);
    bool spelled_so = strcmp(first, name) == 0;
    ip_name_page(setup, first, asked.first);
    return spelled_so;
}

void ip_output_name(const ip_setup *setup, const ip_input *input, int output, char name[PATH_MAX]) {
    bool in_folder = setup->target == IP_TARGET_FOLDER;
    const char *source = in_folder ? input->relative : setup->name;
    size_t length = ip_min_size(strlen(source), PATH_MAX - LONGEST_SUFFIX);
    if (in_folder && input->archive && setup->options->unpack)
        length -= ip_archive_suffix_length(source);
    *(char *)mempcpy(name, source, length) = '\0';
    if (!input->is_picture)
        return;
    ip_format format = ip_output_format(setup, input, output);
    const ip_variant *variant = ip_recipe_variant(&setup->options->recipe, output);
    if (format != input->own_format)
        change_suffix(setup, input, format, name);
    if (variant)
        add_to_stem(name, variant->name);
    if (ip_numbers_pages(setup, input, output))
        add_page(name, setup->options->recipe.pages.first);
}

void ip_output_path(const ip_setup *setup, const ip_input *input, int output, ip_text *path) {
    ip_text_clear(path);
    ip_text_add(path, setup->output);
    if (setup->target == IP_TARGET_FOLDER) {
        char name[PATH_MAX];
        ip_output_name(setup, input, output, name);
        ip_text_add(path, name);
    }
}

ip_input *ip_name_at(const ip_setup *setup, size_t place, char name[PATH_MAX]) {
    size_t room = ip_output_place(setup, 1, 0);
    ip_input *input = &setup->inputs.items[place / room];
    ip_output_name(setup, input, (int)(place % room), name);
    return input;
}

uint64_t ip_output_key(const ip_setup *setup, const ip_input *input, int output) {
    if (!input->is_picture || !ip_lists_outputs(setup->options))
        return 0;
    const ip_variant *variant = ip_recipe_variant(&setup->options->recipe, output);
    return (ip_hash_name(variant ? variant->name : "") ^
            ip_hash_name(ip_format_name(ip_output_format(setup, input, output))) >> 1) |
           1;
}

const char *ip_journal_key(const ip_setup *setup, const ip_input *input) {
    return setup->target == IP_TARGET_FOLDER ? input->relative
           : setup->target == IP_TARGET_FILE ? setup->name
                                             : input->path;
}
