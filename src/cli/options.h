// The options, declared once for the parser, the help, the man page and the completions.
#pragma once

#include "cli/request.h"

typedef enum option_kind {
    OPTION_FLAG,     // bool
    OPTION_TEXT,     // const char *, checked by the library
    OPTION_PATH,     // the same, completed as a file name
    OPTION_PIPELINE, // char *, added to
    OPTION_NUMBER,   // int, from 1 to `most`; the first of `words` means 0
    OPTION_WHOLE,    // cli_whole, from 0 to `most`, or to any size
    OPTION_LIST,     // cli_list, added to
    OPTION_PATHS,    // the same, and it takes the operands that follow it too
    OPTION_SWITCH,   // bool, set by the second of two `words`
    OPTION_CHOICE,   // an enumeration: `first_choice` plus the index in `words`
    OPTION_PIXELS,   // uint64_t; K, M and G are powers of 1000
    OPTION_BYTES,    // uint64_t; K, M and G are powers of 1024
} option_kind;

typedef struct cli_option {
    const char *name;
    char letter;       // or 0
    const char *value; // its value's name in the help; NULL for a flag
    option_kind kind;
    size_t member; // its offset in cli_request
    int commands;  // those that take it
    const char *help;
    const char *heading;      // of the group that it begins
    const char *const *words; // up to a NULL
    int most, first_choice;
} cli_option;

enum { MOST_OPTIONS = 64 };

// Up to an entry without a name.
extern const cli_option cli_options[];

// `spelling` begins with -x, --name or --name=. NULL when there is no such option.
const cli_option *find_option(const char *spelling);

// False after a message on standard error.
bool set_option(const cli_option *option, const char *value, cli_request *request);
