// A job's inputs: found, in the report's order, and each with what is to become of it.
#pragma once

#include "job/job.h"

typedef enum ip_input_type {
    IP_INPUT_FILE,
    IP_INPUT_LINK,   // to a regular file
    IP_INPUT_LISTED, // not looked at yet
    IP_INPUT_STREAM, // standard input or a pipe
} ip_input_type;

typedef enum ip_action {
    IP_ACTION_CREATE,        // nothing has its output's name
    IP_ACTION_REPLACE,       // whatever has it
    IP_ACTION_ADOPT,         // a file has it that may be this very output; the bytes will tell
    IP_ACTION_REPLACE_INPUT, // in place
    IP_ACTION_RESUMED,       // the journal has its row
    IP_ACTION_IN_DOUBT,      // in place, and neither the original nor the replacement that the journal knows
    IP_ACTION_DROP,          // not an input after all
} ip_action;

// Enumerations are kept in bytes, as there may be millions of inputs.
typedef struct ip_input {
    const char *path;
    const char *relative; // what its output is named after
    uint32_t record;      // 1 + the number of its journal entry, or 0
    int16_t problem;      // the errno that already fails it, or 0
    uint8_t type, action;
    uint8_t format, output_format; // `format` is by its suffix
    bool renamed;                  // the output has another suffix
    bool beside_output;            // both are in one folder, where a later walk would find the output
} ip_input;

typedef struct ip_inputs {
    ip_input *items;
    size_t count, capacity;
    bool several; // from a folder, a list or several arguments
    ip_passed_over passed_over;
    ip_arena names;
    char *spare; // the unused end of the newest block of names
    size_t spare_size;
    void (*on_growth)(void *user); // optional; called whenever their number has doubled
    void *user;
} ip_inputs;

// Finds and sorts them. A walk passes over `output_folder`, which may be NULL.
bool ip_inputs_gather(ip_inputs *inputs, const ip_job_options *options, const char *output_folder, ip_error *error);

// Copies the path, whose relative part starts at `relative_start`. NULL when memory runs out.
ip_input *ip_inputs_add(ip_inputs *inputs, const char *path, size_t relative_start, ip_input_type type,
                        ip_error *error);

// Bytewise by path. A path counts once, or with `by_output` once for each relative path that it was given.
void ip_inputs_sort(ip_inputs *inputs, bool by_output);

void ip_inputs_remove_dropped(ip_inputs *inputs);
void ip_inputs_free(ip_inputs *inputs);

bool ip_check_cancelled(const ip_job_options *options, ip_error *error);

// Reads a file, a pipe or "-" to its end, and leaves IP_READ_SLACK readable bytes after it. Fails with `kind`.
bool ip_read_stream(const ip_job_options *options, const char *path, size_t limit, ip_error_kind kind, ip_text *text,
                    ip_error *error);

// The paths of --files-from, each ended by a NUL.
bool ip_read_list(const ip_job_options *options, ip_text *paths, ip_error *error);

// Looks at an input's header without reading all of it. Only the format, the shape and the orientation stay valid.
bool ip_peek_header(const ip_input *input, const ip_recipe *recipe, ip_header *header);
