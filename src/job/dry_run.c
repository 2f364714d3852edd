#include "job/dry_run.h"

#include "job/journal/journal.h"
#include "job/source/members.h"
#include "job/source/peek.h"

#include <unistd.h>

// Looking for an input to show the plan on ends after this many that cannot be read.
enum { MOST_PEEKS = 100 };

static const char *remark_on(const ip_setup *setup, const ip_input *input, int output, const char *path) {
    if (ip_is_kept(input, output))
        return " (done already)";
    if (ip_output_count(setup, input) > 1 && input->action == IP_ACTION_REPLACE && access(path, F_OK) != 0)
        return "";
    switch ((ip_action)input->action) {
    case IP_ACTION_REPLACE:
        return " (replaces a file)";
    case IP_ACTION_REPLACE_INPUT:
        return " (in place)";
    case IP_ACTION_RESUMED:
        return " (done already)";
    case IP_ACTION_IN_DOUBT:
        return " (changed since it was processed in place; left as it is)";
    default:
        return "";
    }
}

static void describe_input(const ip_setup *setup, const ip_input *input, ip_text *path, ip_text *text) {
    ip_text_add_printable(text, input->path);
    // Only the run itself looks at a listed file.
    if (input->problem || (input->type == IP_INPUT_LISTED && access(input->path, R_OK) != 0)) {
        ip_text_add(text, " (cannot be opened)\n");
        return;
    }
    if (setup->options->pack) {
        ip_text_add(text, " -> a tar in ");
        ip_text_add_printable(text, setup->output);
    }
    for (int output = 0; setup->output && !setup->options->pack && output < ip_output_count(setup, input); output++) {
        ip_output_path(setup, input, output, path);
        ip_text_add(text, output ? ", " : " -> ");
        ip_text_add_printable(text, ip_text_string(path));
        ip_text_add(text, ip_numbers_pages(setup, input, output) ? " and so on" : "");
        ip_text_add(text, remark_on(setup, input, output, ip_text_string(path)));
    }
    ip_text_add(text, "\n");
    text->failed = text->failed || path->failed;
}

static bool describe_plan_for(const ip_recipe *recipe, const ip_input *input, ip_arena *arena, ip_text *text) {
    ip_header header;
    if (!ip_peek_header(input, recipe, SIZE_MAX, arena, &header))
        return false;
    ip_text_add(text, "\nPlan for ");
    ip_text_add_printable(text, input->path);
    ip_text_add(text, ":\n");
    ip_plan plan;
    ip_error error;
    if (!ip_recipe_plan(recipe, ip_plan_key_of(recipe, &header, input->output_format), arena, &plan, &error))
        ip_text_format(text, "  it would fail: %s\n", error.message);
    else if (plan.step_count == 0 && !plan.branches)
        ip_text_add(text, "  the pixels stay as they are\n");
    else
        ip_plan_describe(&plan, text);
    return true;
}

typedef struct glance {
    const ip_setup *setup;
    ip_arena *arena;
    ip_text *text;
    bool shown;
} glance;

static bool glance_at_members(void *user, ip_piece *piece) {
    glance *state = user;
    for (size_t i = 0; !state->shown && i < ip_min_size(piece->count, MOST_PEEKS); i++) {
        ip_member *member = &piece->members[i];
        if (!ip_member_needs_work(member))
            continue;
        ip_name_member(state->setup, &member->input);
        state->shown = describe_plan_for(&state->setup->options->recipe, &member->input, state->arena, state->text);
    }
    ip_pieces_free(piece);
    return false;
}

// A plan depends on the image, so it is shown for the first that can be read.
static void describe_plan(const ip_setup *setup, ip_text *text) {
    ip_arena arena = {0};
    glance state = {setup, &arena, text};
    for (size_t i = 0; !state.shown && i < ip_min_size(setup->inputs.count, MOST_PEEKS); i++) {
        ip_input *input = &setup->inputs.items[i];
        if (!input->archive)
            state.shown = describe_plan_for(&setup->options->recipe, input, &arena, text);
        else if (input->type != IP_INPUT_STREAM)
            ip_read_members(&(ip_reading){setup->options, &setup->inputs, IP_GLANCE_BYTES}, input, glance_at_members,
                            &state);
        ip_arena_reset(&arena);
    }
    ip_arena_free(&arena);
}

bool ip_describe_job(const ip_setup *setup, ip_error *error) {
    int output = setup->options->standard_output;
    if (output < 0)
        return true;
    ip_text text = {0}, path = {0};
    bool good = true;
    for (size_t i = 0; good && i < setup->inputs.count; i++) {
        describe_input(setup, &setup->inputs.items[i], &path, &text);
        if (text.length >= IP_FLUSH_BYTES) {
            good = ip_write_text(output, &text);
            ip_text_clear(&text);
        }
    }
    if (good)
        describe_plan(setup, &text);
    good = (good && ip_write_text(output, &text)) || ip_fail_writing(error, "standard output");
    ip_text_free(&text);
    ip_text_free(&path);
    return good;
}
