// The command line: an optional command, then options and operands in any order.
#include "cli/foreign.h"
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
    if (argument[0] == '+') // as in ImageMagick's +repage
        return !foreign_advice(argument) || access(argument, F_OK) == 0;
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

static bool lacks_a_dash(const char *argument) {
    char spelling[40];
    snprintf(spelling, sizeof spelling, "-%s", argument);
    return argument[1] && argument[1] != '-' && find_option(spelling);
}

static bool begins_like(const char *argument, const char *name) {
    return name && strncmp(argument + strspn(argument, "-"), name, SURE_LETTERS) == 0;
}

// Whether what could be a short option and its value is a whole word. Without this, -overwrite would quietly mean
// `-o verwrite`. Only -o takes any value, so only there must slips be caught too.
static bool is_whole_word(const char *argument, const cli_option *option) {
    if (argument[1] == '-' || !argument[2])
        return false;
    bool may_be_slip = option->kind == OPTION_PATH && !strpbrk(argument, "./");
    return lacks_a_dash(argument) || foreign_advice(argument) ||
           (may_be_slip && (begins_like(argument, nearest_option(argument)) || foreign_advice_for_slip(argument)));
}

static bool refuse_unknown(const char *argument) {
    const char *meant = nearest_option(argument), *advice = lacks_a_dash(argument) ? NULL : foreign_advice(argument);
    if (!advice && !begins_like(argument, meant))
        advice = foreign_advice_for_slip(argument);
    if (advice)
        complain("unknown option '%s'; %s", argument, advice);
    else if (meant)
        complain("unknown option '%s'; did you mean '--%s'?", argument, meant);
    else
        complain("unknown option '%s'; `imgpipe help` lists them", argument);
    return false;
}

// In `-o --overwrite` and `-o -strip` the value was forgotten.
static bool is_no_value(const char *argument) {
    if (argument[0] != '-')
        return false;
    const cli_option *option = find_option(argument);
    return option ? argument[1] == '-' || !argument[2] || is_whole_word(argument, option)
                  : lacks_a_dash(argument) || foreign_advice(argument);
}

// Reads the option at `*next` with its value, and moves past them.
static bool read_option(char ***next, char **end, cli_request *request) {
    const char *argument = *(*next)++;
    const cli_option *option = find_option(argument);
    if (!option || is_whole_word(argument, option))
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
        if (*next == end || is_no_value(**next)) {
            complain("%s needs a value: --%s %s", argument, option->name, option->value);
            return false;
        }
        value = *(*next)++;
    }
    bool good = set_option(option, value, request);
    while (good && option->kind == OPTION_PATHS && !attached && *next < end && is_operand(**next))
        good = set_option(option, *(*next)++, request);
    return good;
}

bool parse_request(int count, char **arguments, cli_request *request) {
    *request = (cli_request){.command = count ? command_named(arguments[0]) : COMMAND_RUN,
                             .operands = allocated(calloc((size_t)count + 1, sizeof(char *))),
                             .hashes.items = allocated(calloc((size_t)count + 1, sizeof(char *))),
                             .variants.items = allocated(calloc((size_t)count + 1, sizeof(char *))),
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
    request->options.seed = request->seed.value;
    request->job.dedupe = request->dedupe.given;
    request->job.dedupe_distance = (int)request->dedupe.value;
    request->job.hashes = request->hashes.items;
    request->job.hash_count = request->hashes.count;
    request->job.variants = request->variants.items;
    request->job.variant_count = request->variants.count;
    return true;
}

void free_request(cli_request *request) {
    free((void *)request->operands);
    free((void *)request->hashes.items);
    free((void *)request->variants.items);
    free(request->pipeline);
}
