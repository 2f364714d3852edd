// What is asked of a job, and what it tells.
#pragma once

#include "engine/gpus.h"
#include "work/work.h"

typedef enum ip_job_mode {
    IP_JOB_RUN,
    IP_JOB_DRY_RUN, // finds wrong usage, and lists inputs, outputs and the plan on standard output
    IP_JOB_CHECK,   // decodes every input and writes no picture
} ip_job_mode;

// One of an input's listed outputs. It has a path, an error or a reason.
typedef struct ip_job_output {
    const char *variant; // or NULL
    const char *format;
    const char *path, *error, *reason;
    ip_shape shape;
    uint64_t bytes;
} ip_job_output;

// The strings last until the callback returns, and are not escaped.
typedef struct ip_job_file {
    const char *input;
    const char *output; // NULL when nothing was written
    const char *error;  // the cause, without the input's name; NULL when all went well
    const char *reason; // why it was dropped, or NULL
    const char *duplicate_of;
    ip_shape shape;
    uint32_t notes; // ip_note bits
    ip_ran ran;
    bool resumed;    // an earlier run did it
    const char *row; // its line of the report, without the newline; NULL unless `wants_rows` is set
    const ip_job_output *outputs;
    int output_count; // 0 unless the job lists its outputs
    int page;         // or 0
} ip_job_file;

typedef struct ip_job_progress {
    size_t total;                               // inputs of this shard; estimated while archives are unopened
    size_t done, failed, dropped, resumed;      // they do not overlap
    uint64_t bytes_read, bytes_written, pixels; // of this run; `pixels` counts the inputs'
    double seconds;
} ip_job_progress;

// At half of its bits, unrelated pictures are as near.
enum { IP_FARTHEST_DUPLICATE = 32 };

enum { IP_LONGEST_VARIANT_NAME = 32 };

typedef struct ip_job_options {
    ip_job_mode mode;
    ip_recipe recipe;            // `encode.format` is the first of -f, or IP_FORMAT_NONE; the job adds the variants
    const char *const *variants; // NAME=STAGES
    size_t variant_count;

    const char *const *inputs; // files, folders, or "-"
    size_t input_count;
    const char *files_from; // a list of inputs, "-" or NULL
    bool null_separated;
    const char *output; // -o, or NULL
    const char *report; // --report, or NULL
    const char *shard;  // "I/N", "auto" or NULL
    bool overwrite, resume, fail_fast, sync, keep_suffix, keep_time;
    bool archives, follow_links, keep_order, unpack;
    int pack;                    // samples to an archive, or 0
    const char *sidecars;        // suffixes with commas between them, or NULL
    const char *summary, *sheet; // files, or NULL

    bool dedupe;
    int dedupe_distance;
    const char *const *hashes; // reports of a first run, which then decide what is a duplicate
    size_t hash_count;
    bool hash_is_implied; // the job put `phash` before the pipeline

    ip_device_choice device; // the job sets `local_rank`
    int threads;             // 0: ip_default_threads
    size_t memory;           // 0: ip_default_memory

    // What "-" stands for, or -1. With no `report`, a pipeline that measures reports to `standard_output`, if any.
    int standard_input, standard_output;
    int terminal_columns; // above 0 when `standard_output` is a terminal: that default report is then charts and tables

    // All optional. The callbacks run on any of the job's threads, but never two at once.
    const atomic_bool *cancelled;                                     // may be set from a signal handler
    void (*on_file)(void *user, const ip_job_file *file);             // in the report's order
    void (*on_progress)(void *user, const ip_job_progress *progress); // first, about ten times a second, and last
    bool wants_rows;
    bool ends_process;
    void *user;
} ip_job_options;

typedef struct ip_passed_over {
    size_t hidden, not_images, folder_links, special_files, output_folders, archives, repeats;
} ip_passed_over;

enum { IP_NOTE_BITS = 32 };

typedef struct ip_job_summary {
    ip_job_progress progress;
    ip_passed_over passed_over;
    size_t notes[IP_NOTE_BITS];  // inputs with the note 1 << i
    size_t on_gpu;               // inputs with a phase that ran there
    size_t outputs, grown;       // that this run wrote; of those, the ones that --optimize might have kept from growing
    size_t pages, dropped_pages; // with --pages: of the inputs that this run did
    int shard_index, shard_count; // 0 of 1 without --shard
    int threads;
    bool resumable;       // --resume would go on from here
    ip_text measurements; // printable lines on the whole set, from the stages that summarise
    ip_error gpu_failure; // that `auto` went on from, if any
    ip_timings timings;   // with `recipe.timed`
} ip_job_summary;

// With variants or several formats. Rows and records then tell of each output.
static inline bool ip_lists_outputs(const ip_job_options *options) {
    return options->recipe.variant_count > 0 || options->recipe.format_count > 0;
}

static inline bool ip_check_cancelled(const ip_job_options *options, ip_error *error) {
    return !options->cancelled || !*options->cancelled || ip_fail(error, IP_ERROR_CANCELLED, "interrupted");
}
