// What the command line asks for, and the commands that carry it out. Each returns the exit status.
#pragma once

#include "cli/exit_status.h"

#include <imgpipe.h>

// The sanitizers report as the process exits, so it must then do so in good order.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { CLI_SANITIZED = true };
#else
enum { CLI_SANITIZED = false };
#endif

typedef enum cli_command {
    COMMAND_RUN = 1 << 0,
    COMMAND_CHECK = 1 << 1,
    COMMAND_COMPARE = 1 << 2,
    COMMAND_DEVICES = 1 << 3,
    COMMAND_HELP = 1 << 4,
} cli_command;

typedef struct cli_whole {
    bool given;
    uint64_t value;
} cli_whole;

typedef struct cli_list {
    const char **items;
    size_t count;
} cli_list;

typedef struct cli_request {
    cli_command command;
    const char **operands; // the arguments that are no options
    size_t operand_count;
    char *pipeline; // every -p, joined; NULL without one
    imgpipe_options options;
    imgpipe_job job;
    cli_whole seed, dedupe;
    cli_list hashes, variants;
    const char *diff;
    bool dry_run, quiet, help, version, json;
} cli_request;

// False after a message on standard error. Free the request either way.
bool parse_request(int count, char **arguments, cli_request *request);
void free_request(cli_request *request);

// COMMAND_RUN for a word that names no command.
cli_command command_named(const char *word);
extern const char *const command_names[]; // up to a NULL

int run_job(imgpipe_context *context, const cli_request *request);
int run_compare(imgpipe_context *context, const cli_request *request);
int run_devices(imgpipe_context *context);
int run_help(imgpipe_context *context, const cli_request *request);

// For the shell's completion scripts. `words` are the arguments up to the one being typed.
int run_completion(imgpipe_context *context, int count, char **words);
