// A job's inputs: found, in the report's order, and each with what is to become of it.
#pragma once

#include "job/request.h"

typedef enum ip_input_type {
    IP_INPUT_FILE,
    IP_INPUT_LINK,   // to a regular file
    IP_INPUT_LISTED, // not looked at yet
    IP_INPUT_STREAM, // standard input or a pipe
    IP_INPUT_MEMBER, // the start of an ip_member
} ip_input_type;

typedef enum ip_action {
    IP_ACTION_CREATE,        // nothing has its output's name
    IP_ACTION_REPLACE,       // whatever has it
    IP_ACTION_ADOPT,         // a file has it that may be this very output; the bytes will tell
    IP_ACTION_REPLACE_INPUT, // in place
    IP_ACTION_RESUMED,       // the journal has its row
    IP_ACTION_FINISHED,      // an archive whose rows wait in its roll
    IP_ACTION_IN_DOUBT,      // in place, and neither the original nor the replacement that the journal knows
    IP_ACTION_OMIT,          // not an input after all
} ip_action;

// Enumerations are kept in bytes, as there may be millions of inputs.
typedef struct ip_input {
    const char *path;
    const char *relative; // what its output is named after
    uint64_t modified;    // its date when it was opened; in place, when it was judged
    ip_output_set kept;   // the outputs that an earlier run made, and that stay
    uint32_t record;      // 1 + the number of its first journal entry, or 0
    int16_t problem;      // the errno that already fails it, or 0
    uint8_t type, action;
    uint8_t format, output_format; // `format` is by its suffix
    uint8_t own_format;            // in which an output keeps its name: `format`, or else by its content
    uint8_t archive;               // its ip_archive_kind
    bool foreign : 1;              // another shard's
    bool repeated : 1;             // an earlier input is the same file, and writes the output
    bool is_picture : 1;           // in a folder or an archive, where variants and formats decide its outputs' names
    bool overwritten : 1;          // another job has written its output
    bool beside_output : 1;        // both are in one folder, where a later walk would find the output
} ip_input;

static inline bool ip_is_kept(const ip_input *input, int output) {
    return input->kept >> output & 1;
}

typedef struct ip_inputs {
    ip_input *items;
    size_t count, capacity;
    bool several; // from a folder, a list or several arguments
    ip_passed_over passed_over;
    ip_text stream;      // what has been read of a stream that is the only input
    size_t members_done; // of the first input, by an earlier run
    ip_arena names;
    char *spare; // the unused end of the newest block of names
    size_t spare_size;
    // Optional; called whenever their number has doubled, until it returns false.
    bool (*on_growth)(void *user, const struct ip_inputs *inputs);
    void *user;
} ip_inputs;

// Copies the path, whose relative part starts at `relative_start`. NULL when memory runs out.
ip_input *ip_inputs_add(ip_inputs *inputs, const char *path, size_t relative_start, ip_input_type type,
                        ip_error *error);

// Bytewise by path, from this one on.
void ip_inputs_sort(ip_inputs *inputs, size_t first);

// Marks the inputs whose path came before, with `by_output` only under the same relative path.
bool ip_inputs_mark_repeats(ip_inputs *inputs, bool sorted, bool by_output, ip_error *error);

void ip_inputs_remove_omitted(ip_inputs *inputs);
void ip_inputs_free(ip_inputs *inputs);

bool ip_has_image_suffix(const char *name);

// The format of most of so many inputs, or IP_FORMAT_NONE.
ip_format ip_usual_format(const size_t by_format[UINT8_MAX + 1], size_t count);
