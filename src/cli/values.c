// Reading an option's value into the request.
#include "cli/options.h"
#include "cli/terminal.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool refuse(const cli_option *option, const char *value, const char *accepted) {
    const char *meant = option->words && isalpha((unsigned char)*value) ? imgpipe_suggest(value, option->words) : NULL;
    complain("--%s must be %s, not '%s'%s%s%s", option->name, accepted, value, meant ? "; did you mean '" : "",
             meant ? meant : "", meant ? "'?" : "");
    return false;
}

static bool read_number(const cli_option *option, const char *value, int *number) {
    const char *word = option->words ? option->words[0] : NULL;
    char *end;
    long found = strtol(value, &end, 10);
    bool is_word = word && strcmp(value, word) == 0;
    if (is_word || (isdigit((unsigned char)*value) && !*end && found >= 1 && found <= option->most)) {
        *number = (int)found;
        return true;
    }
    char accepted[80];
    snprintf(accepted, sizeof accepted, "%s%sa whole number from 1 to %d", word ? word : "", word ? " or " : "",
             option->most);
    return refuse(option, value, accepted);
}

static bool read_whole(const cli_option *option, const char *value, cli_whole *whole) {
    char *end, accepted[80];
    uint64_t most = option->most ? (uint64_t)option->most : UINT64_MAX;
    errno = 0;
    *whole = (cli_whole){true, strtoull(value, &end, 10)};
    if (isdigit((unsigned char)*value) && !*end && errno == 0 && whole->value <= most)
        return true;
    snprintf(accepted, sizeof accepted, "a whole number from 0 to %" PRIu64, most);
    return refuse(option, value, accepted);
}

static bool read_choice(const cli_option *option, const char *value, void *choice) {
    char accepted[80] = "";
    for (int i = 0; option->words[i]; i++) {
        if (strcmp(value, option->words[i]) == 0) {
            memcpy(choice, &(int){option->first_choice + i}, sizeof(int));
            return true;
        }
        const char *separator = option->words[i + 1] ? ", " : " or ";
        size_t used = strlen(accepted);
        snprintf(accepted + used, sizeof accepted - used, "%s%s", i ? separator : "", option->words[i]);
    }
    return refuse(option, value, accepted);
}

static bool read_switch(const cli_option *option, const char *value, bool *on) {
    int choice = 0;
    bool known = read_choice(option, value, &choice);
    *on = choice;
    return known;
}

static bool read_amount(const cli_option *option, const char *value, uint64_t *amount) {
    static const char prefixes[] = "KMGT";
    bool bytes = option->kind == OPTION_BYTES;
    char *end;
    double found = strtod(value, &end);
    bool decimal = isdigit((unsigned char)*value) && strspn(value, "0123456789.e") >= (size_t)(end - value);
    const char *prefix = *end ? strchr(prefixes, toupper((unsigned char)*end)) : NULL;
    for (const char *power = prefixes; prefix && power <= prefix; power++)
        found *= bytes ? 1024 : 1000;
    const char *unit = prefix ? end + 1 : end;
    bool known_unit = !*unit || strcasecmp(unit, bytes ? "B" : "P") == 0 || (bytes && strcasecmp(unit, "iB") == 0);
    if (!decimal || !known_unit || found < 1 || found > 0x1p62)
        return refuse(option, value, bytes ? "a size such as 512M or 2G" : "a count such as 2500000, 500M or 2G");
    *amount = (uint64_t)(found + 0.5);
    return true;
}

static bool add_stages(const char *value, char **pipeline) {
    char *joined = format_text("%s%s%s", *pipeline ? *pipeline : "", *pipeline ? " " : "", value);
    free(*pipeline);
    *pipeline = joined;
    return true;
}

bool set_option(const cli_option *option, const char *value, cli_request *request) {
    void *member = (char *)request + option->member;
    switch (option->kind) {
    case OPTION_FLAG:
        *(bool *)member = true;
        return true;
    case OPTION_PIPELINE:
        return add_stages(value, member);
    case OPTION_NUMBER:
        return read_number(option, value, member);
    case OPTION_WHOLE:
        return read_whole(option, value, member);
    case OPTION_LIST:
    case OPTION_PATHS:
        ((cli_list *)member)->items[((cli_list *)member)->count++] = value;
        return true;
    case OPTION_SWITCH:
        return read_switch(option, value, member);
    case OPTION_CHOICE:
        return read_choice(option, value, member);
    case OPTION_PIXELS:
    case OPTION_BYTES:
        return read_amount(option, value, member);
    default:
        *(const char **)member = value;
        // Most often a shell variable that was never set.
        if (!*value)
            complain("the value of --%s is empty", option->name);
        return *value != '\0';
    }
}
