// The command line: an optional command, then options and operands in any order.
#include "cli/options.h"
#include "cli/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *const command_names[] = {"check", "compare", "devices", "help", NULL};

cli_command command_named(const char *word) {
    for (int i = 0; command_names[i]; i++)
        if (strcmp(word, command_names[i]) == 0)
            return (cli_command)(COMMAND_CHECK << i);
    return COMMAND_RUN;
}

// A wildcard can bring a file such as -x.jpg, which must not be taken for an option.
static bool is_operand(const char *argument) {
    return argument[0] != '-' || !argument[1] || (imgpipe_format_of_name(argument) && access(argument, F_OK) == 0);
}

static const char *nearest_option(const char *argument) {
    const char *names[MOST_OPTIONS] = {0};
    for (int i = 0; cli_options[i].name; i++)
        names[i] = cli_options[i].name;
    char word[40];
    argument += strspn(argument, "-");
    snprintf(word, sizeof word, "%.*s", (int)strcspn(argument, "="), argument);
    return strlen(word) > 1 ? imgpipe_suggest(word, names) : NULL;
}

static bool refuse_unknown(const char *argument) {
    const char *meant = nearest_option(argument);
    if (meant)
        complain("unknown option '%s'; did you mean '--%s'?", argument, meant);
    else
        complain("unknown option '%s'; `imgpipe help` lists them", argument);
    return false;
}

// Without this, -overwrite would quietly mean `-o verwrite`.
static bool lacks_a_dash(const char *argument) {
    if (argument[1] == '-')
        return false;
    char spelling[40];
    snprintf(spelling, sizeof spelling, "-%s", argument);
    return find_option(spelling) != NULL;
}

// Reads the option at `*next` with its value, and moves past them.
static bool read_option(char ***next, char **end, cli_request *request) {
    const char *argument = *(*next)++;
    const cli_option *option = find_option(argument);
    if (!option || lacks_a_dash(argument))
        return refuse_unknown(argument);
    if (!(option->commands & (int)request->command)) {
        complain("--%s does not go with this command; see `imgpipe help`", option->name);
        return false;
    }
    const char *value = argument + 2 + (argument[1] == '-' ? strlen(option->name) : 0);
    bool attached = *value != '\0';
    value += *value == '=';
    if (option->kind == OPTION_FLAG && attached) {
        complain("--%s takes no value", option->name);
        return false;
    }
    if (option->kind != OPTION_FLAG && !attached) {
        // In `-o --overwrite` the value was forgotten.
        if (*next == end || (find_option(**next) && ((**next)[1] == '-' || !(**next)[2]))) {
            complain("%s needs a value: --%s %s", argument, option->name, option->value);
            return false;
        }
        value = *(*next)++;
    }
    return set_option(option, value, request);
}

bool parse_request(int count, char **arguments, cli_request *request) {
    *request = (cli_request){.command = count ? command_named(arguments[0]) : COMMAND_RUN,
                             .operands = allocated(calloc((size_t)count + 1, sizeof(char *))),
                             .options.struct_size = sizeof request->options,
                             .job.struct_size = sizeof request->job};
    char **next = arguments + (request->command != COMMAND_RUN), **end = arguments + count;
    bool options_ended = false;
    while (next < end) {
        if (!options_ended && strcmp(*next, "--") == 0) {
            options_ended = true;
            next++;
        } else if (options_ended || is_operand(*next)) {
            request->operands[request->operand_count++] = *next++;
        } else if (!read_option(&next, end, request)) {
            return false;
        }
    }
    return true;
}

void free_request(cli_request *request) {
    free((void *)request->operands);
    free(request->pipeline);
}
