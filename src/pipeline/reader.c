// The grammar of one stage: `name` or `name:value,key=value,...`. What random stages draw is read for every image, so
// suggestions are only sought after a mistake.
#include "pipeline/reader.h"

#include "core/suggest.h"
#include "pipeline/value.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define SPACES " \t\r\n"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

static bool is_word(const char *name, const char *word, size_t length) {
    return length > 0 && *name == *word && strncmp(name, word, length) == 0 && !name[length];
}

const ip_stage *ip_find_stage(const char *name, size_t length) {
    for (size_t i = 0; i < ip_stage_count; i++)
        if (is_word(ip_stages[i]->name, name, length))
            return ip_stages[i];
    return NULL;
}

bool ip_reach_next_stage(ip_stage_reader *state) {
    state->mark = state->cursor += strspn(state->cursor, SPACES);
    return *state->cursor != '\0';
}

static bool fail_unknown(const ip_stage_reader *state, const char *what, const ip_suggestion *suggestion,
                         const char *help) {
    int length = (int)ip_min_size(suggestion->length, 40);
    if (suggestion->nearest)
        return ip_fail(state->error, IP_ERROR_USAGE, "unknown %s '%.*s'; did you mean '%s'?", what, length,
                       suggestion->word, suggestion->nearest);
    return ip_fail(state->error, IP_ERROR_USAGE, "unknown %s '%.*s'; `imgpipe help%s%s` lists them", what, length,
                   suggestion->word, *help ? " " : "", help);
}

static bool read_quoted(ip_stage_reader *state, char *text) {
    for (state->cursor++; *state->cursor != '"'; state->cursor++) {
        bool escaped = *state->cursor == '\\';
        state->cursor += escaped;
        if (!*state->cursor)
            return ip_fail(state->error, IP_ERROR_USAGE, "the closing quote is missing");
        char letter = *state->cursor;
        *text++ = (char)(escaped && letter == 'n' ? '\n' : escaped && letter == 't' ? '\t' : letter);
    }
    state->cursor++;
    return strcspn(state->cursor, SPACES ",") == 0 ||
           ip_fail(state->error, IP_ERROR_USAGE, "a comma or a space must follow the closing quote");
}

static size_t quoted_length(const char *quote) {
    size_t length = 1;
    while (quote[length] && quote[length] != '"')
        length += quote[length] == '\\' && quote[length + 1] ? 2 : 1;
    return length;
}

static bool read_value_text(ip_stage_reader *state, const char **result) {
    state->mark = state->cursor;
    bool quoted = *state->cursor == '"';
    size_t length = quoted ? quoted_length(state->cursor) : strcspn(state->cursor, SPACES ",");
    char *text = ip_arena_take_zeroed(state->arena, length + 1);
    *result = text;
    if (!text)
        return ip_fail_memory(state->error);
    if (quoted)
        return read_quoted(state, text);
    memcpy(text, state->cursor, length);
    state->cursor += length;
    return true;
}

enum { REPORT_NAME = IP_MAX_PARAMETERS }; // stands for `as=` where a parameter's index is expected

static bool read_key(ip_stage_reader *state, const ip_stage *stage, size_t length, int *index) {
    ip_suggestion suggestion = {.word = state->cursor, .length = length};
    state->cursor += length;
    int count = ip_parameter_count(stage), keys = count + (stage->reporter != NULL);
    for (int i = 0; i < keys; i++) {
        if (is_word(i < count ? stage->parameters[i].name : "as", suggestion.word, length)) {
            *index = i < count ? i : REPORT_NAME;
            state->cursor++;
            return true;
        }
    }
    for (int i = 0; i < keys; i++)
        ip_suggest(&suggestion, i < count ? stage->parameters[i].name : "as");
    return fail_unknown(state, "parameter", &suggestion, stage->name);
}

static bool read_value(ip_stage_reader *state, ip_parameter parameter, const char *text, ip_value *value) {
    if (parameter.is_level && state->keeps_depth)
        parameter.maximum = UINT16_MAX;
    return ip_parse_value(&parameter, text, state->arena, value, state->error);
}

static bool read_argument(ip_stage_reader *state, ip_stage_use *use, bool first) {
    const ip_stage *stage = use->stage;
    state->mark = state->cursor;
    if (strcspn(state->cursor, SPACES) == 0) {
        state->mark--;
        return ip_fail(state->error, IP_ERROR_USAGE, "a value must follow the %s, with no space before it",
                       first ? "colon" : "comma");
    }
    size_t key_length = strspn(state->cursor, NAME_LETTERS);
    bool named = key_length > 0 && state->cursor[key_length] == '=';
    int index = 0;
    const char *text;
    if ((named && !read_key(state, stage, key_length, &index)) || !read_value_text(state, &text))
        return false;
    if (index == REPORT_NAME) {
        if (use->report_name)
            return ip_fail(state->error, IP_ERROR_USAGE, "as is given twice");
        use->report_name = text;
        return *text || ip_fail(state->error, IP_ERROR_USAGE, "as= needs a name");
    }
    const ip_parameter *parameter = &stage->parameters[index];
    if (!parameter->name)
        return ip_fail(state->error, IP_ERROR_USAGE, "%s takes no value", stage->name);
    if (!named && (!first || parameter->named_only))
        return ip_fail(state->error, IP_ERROR_USAGE,
                       "this value needs `name=` before it, and / separates the items of a list; see `imgpipe help %s`",
                       stage->name);
    if (use->values[index].given)
        return ip_fail(state->error, IP_ERROR_USAGE, "%s is given twice", parameter->name);
    if (!read_value(state, *parameter, text, &use->values[index]))
        return false;
    use->values[index].given = true;
    return true;
}

static bool fill_defaults(ip_stage_reader *state, ip_stage_use *use) {
    const ip_stage *stage = use->stage;
    for (int i = 0, count = ip_parameter_count(stage); i < count; i++) {
        const ip_parameter *parameter = &stage->parameters[i];
        if (use->values[i].given)
            continue;
        use->values[i].word = -1;
        if (parameter->required)
            return ip_fail(state->error, IP_ERROR_USAGE, "%s needs its %s, as in %s", stage->name, parameter->name,
                           stage->examples[0]);
        if (parameter->fallback &&
            !ip_parse_value(parameter, parameter->fallback, state->arena, &use->values[i], state->error))
            return false;
    }
    return true;
}

// By its letters alone, ImageMagick's `negate` would be taken for `dilate`.
static const char *known_elsewhere_as(const char *word, size_t length) {
    static const char *const names[][2] = {{"negate", "invert"},     {"scale", "resize"},     {"thumbnail", "resize"},
                                           {"mirror", "flip"},       {"flop", "flip"},        {"greyscale", "gray"},
                                           {"watermark", "overlay"}, {"composite", "overlay"}};
    for (size_t i = 0; i < IP_COUNT_OF(names); i++)
        if (strlen(names[i][0]) == length && strncasecmp(names[i][0], word, length) == 0)
            return names[i][1];
    return NULL;
}

const ip_stage *ip_read_stage_name(ip_stage_reader *state, const ip_stage *previous) {
    ip_suggestion suggestion = {.word = state->cursor, .length = strcspn(state->cursor, SPACES ":")};
    state->cursor += suggestion.length;
    const ip_stage *stage = ip_find_stage(suggestion.word, suggestion.length);
    if (stage)
        return stage;
    size_t letters = strspn(suggestion.word, NAME_LETTERS);
    stage = ip_find_stage(suggestion.word, letters);
    // What is no word, such as the 3 of `blur 3`, was meant for the stage before it.
    if ((letters == 0 ? isgraph((unsigned char)*suggestion.word) : !stage && suggestion.word[letters] == '=') &&
        previous)
        stage = previous;
    if (stage) {
        ip_set_error(state->error, IP_ERROR_USAGE, "spaces separate stages, and a colon starts their values, as in %s",
                     stage->examples[0]);
        return NULL;
    }
    for (size_t i = 0; i < ip_stage_count; i++)
        ip_suggest(&suggestion, ip_stages[i]->name);
    const char *meant = known_elsewhere_as(suggestion.word, suggestion.length);
    suggestion.nearest = meant ? meant : suggestion.nearest;
    fail_unknown(state, "stage", &suggestion, "");
    return NULL;
}

bool ip_read_stage_values(ip_stage_reader *state, const ip_stage *stage, ip_stage_use *use) {
    const char *start = state->mark;
    *use = (ip_stage_use){.stage = stage, .report_slot = -1};
    for (bool first = true; *state->cursor == (first ? ':' : ','); first = false) {
        state->cursor++;
        if (!read_argument(state, use, first))
            return false;
    }
    state->mark = start;
    use->text = (ip_bytes){(const uint8_t *)start, (size_t)(state->cursor - start)};
    return fill_defaults(state, use) && (!stage->prepare || stage->prepare(use, state->arena, state->error));
}
