// A pipeline is stages separated by white space. This file checks them against each other and against the limits.
#include "pipeline/pipeline.h"

#include "core/clock.h"
#include "pipeline/plan.h"
#include "pipeline/reader.h"
#include "pipeline/value.h"

#include <stdlib.h>
#include <string.h>

typedef struct parser {
    ip_pipeline *pipeline;
    ip_stage_reader reader;
    int stage_count; // with all that random ones may draw
    int step_count, condition_count;
    ip_error *error;
} parser;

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
static void point_at_mistake(const ip_stage_reader *state, const char *text) {
    enum { CONTEXT = 40 };
    size_t before = ip_min_size((size_t)(state->mark - text), CONTEXT);
    ip_text message = {0};
    ip_text_add_printable(&message, state->error->message);
    ip_text_add(&message, "\n");
    size_t line = message.length;
    ip_text_add(&message, state->mark - before > text ? "  ..." : "  ");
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
        if (!pipeline->uses[i].stage->keeps_colors && !pipeline->uses[i].stage->reporter)
            return ip_fail(state->error, IP_ERROR_USAGE, "%s cannot follow %s, which changes colours; put %s first",
                           stage->name, pipeline->uses[i].stage->name, stage->name);
    return true;
}

static bool check_measurements(const parser *state, int more) {
    return state->pipeline->report_count + state->condition_count + more <= IP_MAX_REPORTS ||
           ip_fail(state->error, IP_ERROR_USAGE, "over the limit of %d measuring stages%s", IP_MAX_REPORTS,
                   state->condition_count ? " and measured conditions" : "");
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
    if (!check_measurements(state, 1))
        return false;
    use->report_slot = pipeline->report_count;
    pipeline->reports[pipeline->report_count++] = use;
    return true;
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
    state->condition_count += planner.condition_count + (planner.waiting && !use->stage->reporter);
    if (state->step_count > IP_MAX_STEPS)
        return ip_fail(state->error, IP_ERROR_USAGE, "the pipeline is over the limit of %d steps", IP_MAX_STEPS);
    return check_measurements(state, 0);
}

static bool count_stages(parser *state, const ip_stage *stage) {
    state->pipeline->draws |= stage->draw != NULL;
    state->stage_count += stage->draw ? IP_MOST_DRAWN_STAGES : 1;
    if (state->stage_count <= IP_MAX_STAGES)
        return true;
    if (state->pipeline->draws)
        return ip_fail(state->error, IP_ERROR_USAGE,
                       "over the limit of %d stages in a pipeline, of which a random stage takes %d", IP_MAX_STAGES,
                       IP_MOST_DRAWN_STAGES);
    return ip_fail(state->error, IP_ERROR_USAGE, "over the limit of %d stages in a pipeline", IP_MAX_STAGES);
}

static bool read_stage(parser *state) {
    ip_pipeline *pipeline = state->pipeline;
    ip_stage_use *use = &pipeline->uses[pipeline->use_count];
    const ip_stage *stage = ip_read_stage_name(&state->reader, pipeline->use_count ? use[-1].stage : NULL);
    if (!stage || !check_placement(state, stage) || !count_stages(state, stage))
        return false;
    pipeline->use_count++;
    pipeline->sets_colors |= stage->placement == IP_SETS_COLORS;
    pipeline->may_drop |= stage->may_drop;
    pipeline->converts_inks |= stage->converts_inks || stage->placement == IP_SETS_COLORS;
    pipeline->makes_floats |= stage->placement == IP_SETS_SAMPLE;
    return ip_read_stage_values(&state->reader, stage, use) && (!stage->reporter || add_report(state, use)) &&
           count_steps(state, use);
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

    parser state = {pipeline,
                    {pipeline->text, .arena = &pipeline->arena, .error = error, .keeps_depth = pipeline->keeps_depth},
                    .error = error};
    while (ip_reach_next_stage(&state.reader)) {
        if (read_stage(&state))
            continue;
        if (error->kind != IP_ERROR_MEMORY)
            point_at_mistake(&state.reader, pipeline->text);
        return false;
    }
    return true;
}

ip_pipeline *ip_pipeline_parse(const char *text, ip_error *error) {
    return ip_pipeline_parse_for_depth(text, false, error);
}

ip_pipeline *ip_pipeline_parse_for_depth(const char *text, bool keeps_depth, ip_error *error) {
    ip_pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (pipeline)
        pipeline->keeps_depth = keeps_depth;
    if (pipeline ? read_pipeline(pipeline, text, error) : ip_fail_memory(error))
        return pipeline;
    ip_pipeline_free(pipeline);
    return NULL;
}

ip_pipeline *ip_pipeline_join(const ip_pipeline *first, const char *text, ip_error *error) {
    ip_text both = {0};
    ip_text_format(&both, "%s%s%s", first->text, first->use_count ? " " : "", text);
    ip_pipeline *joined = !both.failed || ip_fail_memory(error)
                              ? ip_pipeline_parse_for_depth(ip_text_string(&both), first->keeps_depth, error)
                              : NULL;
    ip_text_free(&both);
    return joined;
}

void ip_pipeline_free(ip_pipeline *pipeline) {
    if (!pipeline)
        return;
    ip_derived_store_free(pipeline->derived);
    ip_arena_free(&pipeline->arena);
    free(pipeline);
}

const char *ip_file_of_stage(const ip_stage_use *use) {
    for (int i = 0; !use->stage->reporter && i < IP_MAX_PARAMETERS; i++)
        if (use->stage->parameters[i].type == IP_TEXT && strcmp(use->stage->parameters[i].name, "file") == 0)
            return use->values[i].text;
    return NULL;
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
