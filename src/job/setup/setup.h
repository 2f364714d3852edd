// What a job will read and write, worked out before anything is written. Each step fails with wrong usage.
#pragma once

#include "core/index.h"
#include "job/source/inputs.h"
#include "job/source/shard.h"
#include "os/files.h"

// What the names of an output folder's state files start with.
#define IP_FOLDER_OWNER "folder"

typedef enum ip_target {
    IP_TARGET_NONE,
    IP_TARGET_STREAM,
    IP_TARGET_FILE,
    IP_TARGET_STACK,
    IP_TARGET_FOLDER
} ip_target;

typedef struct ip_setup {
    const ip_job_options *options;
    ip_shard shard;
    ip_inputs inputs;
    ip_arena arena;

    ip_target target;
    ip_format format;        // IP_FORMAT_NONE when each input decides
    const char *output;      // as a row shows it; a folder ends in a slash
    const char *folder;      // that holds the outputs and their state, or NULL
    const char *name;        // of a single file or a stack in that folder
    const char *state_owner; // what the names of its state files start with

    const char *report; // or NULL
    bool shows_totals;  // on a terminal, in place of a report
    const char *plots[IP_MAX_REPORTS];
    const char *summary, *sheet; // or NULL

    ip_index outputs;       // the places of the outputs by their names, in any letter case
    uint64_t probed_folder; // a hash of the last that was asked whether it folds case
    bool folds_case;
    bool in_place;
} ip_setup;

// target.c: the inputs, and what -o, -f and --report mean. `options` and `shard` must be set.
bool ip_setup_start(ip_setup *setup, ip_error *error);
void ip_setup_free(ip_setup *setup);

// names.c: each output's format and name.
bool ip_name_outputs(ip_setup *setup, ip_error *error);
// For an image in an archive.
void ip_name_member(const ip_setup *setup, ip_input *member);
// An archive, a file that is copied and an input that cannot be opened have one output, the number 0.
int ip_output_count(const ip_setup *setup, const ip_input *input);
ip_format ip_output_format(const ip_setup *setup, const ip_input *input, int output);
// Whether, with --pages, each page of this output is a file of its own: STEM-0001.SUFFIX.
bool ip_numbers_pages(const ip_setup *setup, const ip_input *input, int output);
// Below the setup's folder; for a member, within its archive. Of numbered pages it is the first that is asked for.
void ip_output_name(const ip_setup *setup, const ip_input *input, int output, char name[PATH_MAX]);
// Turns such a name, or a path that ends in it, into that of a numbered page. It grows by IP_PAGE_IN_NAME at most.
enum { IP_PAGE_IN_NAME = sizeof "-100000" - 1 };
void ip_name_page(const ip_setup *setup, char *name, int page);
// For a name that a later page of some output would have: gives that output's.
bool ip_name_of_first_page(const ip_setup *setup, const char *name, char first[PATH_MAX]);
// As a row shows it.
void ip_output_path(const ip_setup *setup, const ip_input *input, int output, ip_text *path);
// What stands for a listed output in the journal, whichever others its job has; 0 where outputs are not listed.
uint64_t ip_output_key(const ip_setup *setup, const ip_input *input, int output);
// What stands for an input in the journal.
const char *ip_journal_key(const ip_setup *setup, const ip_input *input);

// All outputs of a job have numbered places, with room for as many for each input.
static inline size_t ip_output_place(const ip_setup *setup, size_t input, int output) {
    return input * (size_t)ip_recipe_output_count(&setup->options->recipe) + (size_t)output;
}

static inline bool ip_place_numbers_pages(const ip_setup *setup, size_t place) {
    size_t room = ip_output_place(setup, 1, 0);
    return ip_numbers_pages(setup, &setup->inputs.items[place / room], (int)(place % room));
}

// Gives the input of a place, and its output's name.
ip_input *ip_name_at(const ip_setup *setup, size_t place, char name[PATH_MAX]);

// collisions.c: no two outputs share a name.
bool ip_check_collisions(ip_setup *setup, ip_error *error);
// Letter case counts as it does in the output folder. Any page that the input may turn out to have counts too.
ip_input *ip_find_by_output(ip_setup *setup, const char *name);

// For --keep-time. A pipe has no date to give.
static inline bool ip_passes_on_date(const ip_job_options *options, const ip_input *input) {
    return options->keep_time && input && input->type != IP_INPUT_STREAM;
}

// Once the file is written. A failure leaves errno.
static inline bool ip_pass_on_date(const ip_job_options *options, const ip_input *input, int file) {
    return !ip_passes_on_date(options, input) || ip_set_modified(file, input->modified);
}

// survey.c: looks at what is there. An input with an output that exists gets IP_ACTION_REPLACE or
// IP_ACTION_REPLACE_INPUT.
bool ip_survey_outputs(ip_setup *setup, ip_error *error);

// named_files.c: the same for a single picture, a stack, the report and the like.
bool ip_survey_named_files(ip_setup *setup, ip_error *error);
