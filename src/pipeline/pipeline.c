// The grammar: stages separated by white space, each `name` or `name:value,key=value,...`.
#include "pipeline/pipeline.h"

#include "core/clock.h"
#include "core/suggest.h"
#include "pipeline/plan.h"
#include "pipeline/value.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SPACES " \t\r\n"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

typedef struct parser {
    ip_pipeline *pipeline;
    const char *cursor;
    const char *mark; // what an error points at: from here to the cursor
    int step_count;
    ip_error *error;
} parser;

const ip_stage *ip_find_stage(const char *name, size_t length) {
    for (size_t i = 0; i < ip_stage_count; i++)
        if (strlen(ip_stages[i]->name) == length && memcmp(ip_stages[i]->name, name, length) == 0)
            return ip_stages[i];
    return NULL;
}

static size_t columns_of(const ip_text *text, size_t first) {
    size_t columns = 0;
    for (size_t i = first; i < text->length; i++)
        columns += (text->data[i] & 0xC0) != 0x80;
    return columns;
}

static void add_excerpt(ip_text *text, const char *first, size_t length) {
    char excerpt[64] = "";
    memcpy(excerpt, first, ip_min_size(length, sizeof excerpt - 1));
    ip_text_add_printable(text, excerpt);
}

// Adds the text around the mistake to the message, and a line that underlines it.
static void point_at_mistake(const parser *state) {
    enum { CONTEXT = 40 };
    size_t before = ip_min_size((size_t)(state->mark - state->pipeline->text), CONTEXT);
    ip_text message = {0};
    ip_text_add_printable(&message, state->error->message);
    ip_text_add(&message, "\n");
    size_t line = message.length;
    ip_text_add(&message, state->mark - before > state->pipeline->text ? "  ..." : "  ");
    add_excerpt(&message, state->mark - before, before);
    size_t indent = columns_of(&message, line);
    add_excerpt(&message, state->mark, (size_t)(state->cursor - state->mark));
    size_t width = ip_max_size(columns_of(&message, line) - indent, 1);
    add_excerpt(&message, state->cursor, strnlen(state->cursor, CONTEXT));
    ip_text_format(&message, "\n%*s", (int)indent, "");
    while (width--)
        ip_text_add(&message, "^");
    if (!message.failed)
        ip_set_error(state->error, IP_ERROR_USAGE, "%s", message.data);
    ip_text_free(&message);
}

static bool fail_unknown(const parser *state, const char *what, const ip_suggestion *suggestion, const char *help) {
    int length = (int)ip_min_size(suggestion->length, 40);
    if (suggestion->nearest)
        return ip_fail(state->error, IP_ERROR_USAGE, "unknown %s '%.*s'; did you mean '%s'?", what, length,
                       suggestion->word, suggestion->nearest);
    return ip_fail(state->error, IP_ERROR_USAGE, "unknown %s '%.*s'; `imgpipe help%s%s` lists them", what, length,
                   suggestion->word, *help ? " " : "", help);
}

static bool read_quoted(parser *state, char *text) {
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

static bool read_value_text(parser *state, const char **result) {
    state->mark = state->cursor;
    bool quoted = *state->cursor == '"';
    size_t length = quoted ? quoted_length(state->cursor) : strcspn(state->cursor, SPACES ",");
    char *text = ip_arena_take_zeroed(&state->pipeline->arena, length + 1);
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

static bool read_key(parser *state, const ip_stage *stage, size_t length, int *index) {
    ip_suggestion suggestion = {.word = state->cursor, .length = length};
    state->cursor += length;
    int count = ip_parameter_count(stage);
    for (int i = 0; i < count + (stage->reporter != NULL); i++) {
        const char *name = i < count ? stage->parameters[i].name : "as";
        if (strlen(name) == length && memcmp(name, suggestion.word, length) == 0) {
            *index = i < count ? i : REPORT_NAME;
            state->cursor++;
            return true;
        }
        ip_suggest(&suggestion, name);
    }
    return fail_unknown(state, "parameter", &suggestion, stage->name);
}

static bool read_argument(parser *state, ip_stage_use *use, bool first) {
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
    if (!ip_parse_value(parameter, text, &state->pipeline->arena, &use->values[index], state->error))
        return false;
    use->values[index].given = true;
    return true;
}

static bool fill_defaults(parser *state, ip_stage_use *use) {
    const ip_stage *stage = use->stage;
    for (int i = 0; i < ip_parameter_count(stage); i++) {
        const ip_parameter *parameter = &stage->parameters[i];
        if (use->values[i].given)
            continue;
        use->values[i].word = -1;
        if (parameter->required)
            return ip_fail(state->error, IP_ERROR_USAGE, "%s needs its %s, as in %s", stage->name, parameter->name,
                           stage->examples[0]);
        if (parameter->fallback &&
            !ip_parse_value(parameter, parameter->fallback, &state->pipeline->arena, &use->values[i], state->error))
            return false;
    }
    return true;
}

static bool may_follow(const ip_stage *stage, const ip_stage *earlier) {
    for (const char *const *name = stage->may_follow; *name; name++)
        if (strcmp(*name, earlier->name) == 0)
            return true;
    return earlier->reporter != NULL;
}

static bool check_placement(const parser *state, const ip_stage *stage) {
    const ip_pipeline *pipeline = state->pipeline;
    if (pipeline->use_count == 0)
        return true;
    const ip_stage *previous = pipeline->uses[pipeline->use_count - 1].stage;
    if (previous->placement == IP_SETS_LAYOUT ||
        (previous->placement == IP_SETS_SAMPLE && stage->placement != IP_SETS_LAYOUT))
        return ip_fail(state->error, IP_ERROR_USAGE, "%s cannot follow %s; put it earlier", stage->name,
                       previous->name);
    for (int i = 0; stage->placement == IP_SETS_COLORS && i < pipeline->use_count; i++)
        if (!may_follow(stage, pipeline->uses[i].stage))
            return ip_fail(state->error, IP_ERROR_USAGE, "%s cannot follow %s, which changes colours; put %s first",
                           stage->name, pipeline->uses[i].stage->name, stage->name);
    return true;
}

static bool add_report(parser *state, ip_stage_use *use) {
    static const char *const row_fields[] = {"input",  "output", "status", "error", "width",
                                             "height", "ran",    "notes",  "index", "channels"};
    ip_pipeline *pipeline = state->pipeline;
    if (!use->report_name)
        use->report_name = use->stage->name;
    bool taken = false;
    for (size_t i = 0; i < IP_COUNT_OF(row_fields); i++)
        taken |= strcmp(use->report_name, row_fields[i]) == 0;
    for (int i = 0; i < pipeline->report_count; i++)
        taken |= strcmp(use->report_name, pipeline->reports[i]->report_name) == 0;
    if (taken)
        return ip_fail(state->error, IP_ERROR_USAGE,
                       "the report already has a field '%.40s'; name this one with as=NAME", use->report_name);
    if (pipeline->report_count == IP_MAX_REPORTS)
        return ip_fail(state->error, IP_ERROR_USAGE, "over the limit of %d measuring stages", IP_MAX_REPORTS);
    use->report_slot = pipeline->report_count;
    pipeline->reports[pipeline->report_count++] = use;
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

static const ip_stage *read_stage_name(parser *state) {
    ip_suggestion suggestion = {.word = state->cursor, .length = strcspn(state->cursor, SPACES ":")};
    state->cursor += suggestion.length;
    const ip_stage *stage = ip_find_stage(suggestion.word, suggestion.length);
    if (stage)
        return stage;
    size_t letters = strspn(suggestion.word, NAME_LETTERS);
    stage = ip_find_stage(suggestion.word, letters);
    // What is no word, such as the 3 of `blur 3`, was meant for the stage before it.
    if ((letters == 0 ? isgraph((unsigned char)*suggestion.word) : !stage && suggestion.word[letters] == '=') &&
        state->pipeline->use_count > 0)
        stage = state->pipeline->uses[state->pipeline->use_count - 1].stage;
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

// Only repetition makes many steps, whatever the image, so they are counted on a small one. A stage that cannot take
// it has few.
static bool count_steps(parser *state, const ip_stage_use *use) {
    ip_arena arena = {0};
    ip_planner planner = {.arena = &arena, .source = {8, 8, 3}, .max_pixels = 256};
    ip_error ignored;
    ip_plan_stage(&planner, use, &ignored);
    ip_arena_free(&arena);
    state->step_count += planner.step_count;
    return state->step_count <= IP_MAX_STEPS ||
           ip_fail(state->error, IP_ERROR_USAGE, "the pipeline is over the limit of %d steps", IP_MAX_STEPS);
}

static bool read_stage(parser *state) {
    ip_pipeline *pipeline = state->pipeline;
    const char *start = state->mark = state->cursor;
    const ip_stage *stage = read_stage_name(state);
    if (!stage || !check_placement(state, stage))
        return false;
    if (pipeline->use_count == IP_MAX_STAGES)
        return ip_fail(state->error, IP_ERROR_USAGE, "over the limit of %d stages in a pipeline", IP_MAX_STAGES);

    ip_stage_use *use = &pipeline->uses[pipeline->use_count++];
    *use = (ip_stage_use){.stage = stage, .report_slot = -1};
    for (bool first = true; *state->cursor == (first ? ':' : ','); first = false) {
        state->cursor++;
        if (!read_argument(state, use, first))
            return false;
    }
    state->mark = start;
    pipeline->sets_colors |= stage->placement == IP_SETS_COLORS;
    pipeline->makes_floats |= stage->placement == IP_SETS_SAMPLE;
    return fill_defaults(state, use) && (!stage->reporter || add_report(state, use)) &&
           (!stage->prepare || stage->prepare(use, &pipeline->arena, state->error)) && count_steps(state, use);
}

static bool read_pipeline(ip_pipeline *pipeline, const char *text, ip_error *error) {
    size_t length = strlen(text);
    if (length > IP_MAX_PIPELINE_TEXT)
        return ip_fail(error, IP_ERROR_USAGE, "the pipeline is over the limit of %d bytes", IP_MAX_PIPELINE_TEXT);
    pipeline->text = ip_arena_copy(&pipeline->arena, text, length + 1);
    pipeline->uses = ip_arena_take(&pipeline->arena, ip_min_size(length, IP_MAX_STAGES) * sizeof *pipeline->uses);
    pipeline->derived = ip_derived_store_new();
    pipeline->serial = ip_now();
    if (!pipeline->text || !pipeline->uses || !pipeline->derived)
        return ip_fail_memory(error);

    parser state = {.pipeline = pipeline, .cursor = pipeline->text, .error = error};
    while (*(state.cursor += strspn(state.cursor, SPACES))) {
        if (read_stage(&state))
            continue;
        if (error->kind != IP_ERROR_MEMORY)
            point_at_mistake(&state);
        return false;
    }
    return true;
}

ip_pipeline *ip_pipeline_parse(const char *text, ip_error *error) {
    ip_pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (pipeline ? read_pipeline(pipeline, text, error) : ip_fail_memory(error))
        return pipeline;
    ip_pipeline_free(pipeline);
    return NULL;
}

void ip_pipeline_free(ip_pipeline *pipeline) {
    if (!pipeline)
        return;
    ip_derived_store_free(pipeline->derived);
    ip_arena_free(&pipeline->arena);
    free(pipeline);
}

void ip_pipeline_spell_out(const ip_pipeline *pipeline, ip_text *text) {
    for (int i = 0; i < pipeline->use_count; i++) {
        const ip_stage_use *use = &pipeline->uses[i];
        ip_text_format(text, "%s%s", i ? " " : "", use->stage->name);
        char separator = ':';
        for (int k = 0; k < ip_parameter_count(use->stage); k++) {
            if (!use->values[k].text)
                continue;
            ip_text_format(text, "%c%s=", separator, use->stage->parameters[k].name);
            ip_spell_value(&use->stage->parameters[k], &use->values[k], text);
            separator = ',';
        }
        if (use->report_name) {
            ip_text_format(text, "%cas=", separator);
            ip_spell_value(&(ip_parameter){.type = IP_TEXT}, &(ip_value){.word = -1, .text = use->report_name}, text);
        }
    }
}
