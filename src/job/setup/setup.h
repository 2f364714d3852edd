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

    ip_index outputs;       // the inputs by their output's name, in any letter case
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
// Below the setup's folder; for a member, within its archive.
void ip_output_name(const ip_setup *setup, const ip_input *input, char name[PATH_MAX]);
// As a row shows it.
void ip_output_path(const ip_setup *setup, const ip_input *input, ip_text *path);
// What stands for an input in the journal.
const char *ip_journal_key(const ip_setup *setup, const ip_input *input);
// No two outputs share a name. An input's `record` excuses an earlier run's output that the walk found.
bool ip_check_collisions(ip_setup *setup, ip_error *error);
// Letter case counts as it does in the output folder.
ip_input *ip_find_by_output(ip_setup *setup, const char *name);

// survey.c: looks at what is there. An input whose output exists gets IP_ACTION_REPLACE or IP_ACTION_REPLACE_INPUT.
bool ip_survey_outputs(ip_setup *setup, ip_error *error);

// named_files.c: the same for a single picture, a stack, the report and the like.
bool ip_survey_named_files(ip_setup *setup, ip_error *error);
