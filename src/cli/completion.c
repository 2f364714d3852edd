// Prints the words that could replace the one being typed, one a line. The exit status is 0 when those are all that
// fit there, and 1 when the shell should offer file names too.
#include "cli/help.h"
#include "cli/options.h"
#include "cli/terminal.h"

#include <string.h>

enum { ONLY_THESE, ALSO_FILES };

// `part` is the end of `word` that the candidate would replace.
static void offer(const char *word, const char *part, const char *candidate, const char *ending) {
    if (strncmp(candidate, part, strlen(part)) == 0)
        printf("%.*s%s%s\n", (int)(part - word), word, candidate, ending);
}

static void offer_all(const char *word, const char *part, const char *const *candidates) {
    for (; candidates && *candidates; candidates++)
        offer(word, part, *candidates, "");
}

static const char *after_last(const char *text, char separator) {
    const char *found = strrchr(text, separator);
    return found ? found + 1 : text;
}

static void offer_parameters(const char *word, const char *values, const imgpipe_stage *stage) {
    const char *part = after_last(values, ',');
    for (const imgpipe_parameter *const *each = stage->parameters; *each; each++) {
        const imgpipe_parameter *parameter = *each;
        size_t length = strlen(parameter->name);
        if (strncmp(part, parameter->name, length) == 0 && part[length] == '=')
            offer_all(word, part + length + 1, parameter->words);
        else if (parameter->positional && part == values && parameter->words[0])
            offer_all(word, part, parameter->words);
        else if (!parameter->positional)
            offer(word, part, parameter->name, "=");
    }
}

static int offer_stages(imgpipe_context *context, const char *word, const char *pipeline) {
    const imgpipe_stage *const *stages;
    if (imgpipe_list_stages(context, &stages) != IMGPIPE_OK)
        return ONLY_THESE;
    const char *part = after_last(pipeline, ' ');
    size_t length = strcspn(part, ":");
    const imgpipe_stage *stage = part[length] ? find_stage(stages, part, length) : NULL;
    if (stage)
        offer_parameters(word, part + length + 1, stage);
    for (; *stages; stages++)
        offer(word, part, (*stages)->name, "");
    return ONLY_THESE;
}

static int offer_values(imgpipe_context *context, const cli_option *option, const char *word, const char *value) {
    if (option->kind == OPTION_PIPELINE)
        return offer_stages(context, word, value);
    offer_all(word, value, option->words);
    return option->kind == OPTION_PATH || option->kind == OPTION_PATHS ? ALSO_FILES : ONLY_THESE;
}

static int offer_options(cli_command command, const char *start) {
    for (const cli_option *option = cli_options; option->name; option++)
        if (option->commands & (int)command && strncmp(option->name, start, strlen(start)) == 0)
            printf("--%s\n", option->name);
    return ONLY_THESE;
}

int run_completion(imgpipe_context *context, int count, char **words) {
    const char *word = count > 0 ? words[count - 1] : "";
    const char *before = count > 1 ? words[count - 2] : "";
    cli_command command = count > 1 ? command_named(words[0]) : COMMAND_RUN;

    const cli_option *option = find_option(before);
    if (option && option->value && (before[1] == '-' ? !strchr(before, '=') : !before[2]))
        return offer_values(context, option, word, word);
    option = find_option(word);
    if (option && word[1] == '-' && strchr(word, '='))
        return offer_values(context, option, word, strchr(word, '=') + 1);
    if (word[0] == '-')
        return offer_options(command, word + strspn(word, "-"));
    if (command == COMMAND_HELP)
        return offer_stages(context, word, word);
    if (count <= 1)
        offer_all(word, word, command_names);
    return command == COMMAND_DEVICES ? ONLY_THESE : ALSO_FILES;
}
