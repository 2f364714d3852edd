#include "job/sink/rows/outputs.h"

bool ip_gather_outputs(ip_history *history, const ip_setup *setup, const ip_input *input, ip_record *outputs,
                       ip_output_set recalled, ip_arena *arena, ip_record *row, ip_error *error) {
    *row = (ip_record){.outputs = outputs, .output_count = ip_recipe_output_count(&setup->options->recipe)};
    for (int i = 0; i < row->output_count; i++) {
        if (recalled >> i & 1 && !(ip_history_fetch(history, input, i, &outputs[i], error) &&
                                   (ip_record_hold(&outputs[i], arena) || ip_fail_memory(error))))
            return false;
        char name[PATH_MAX];
        ip_output_name(setup, input, i, name);
        outputs[i].name = ip_journal_key(setup, input);
        outputs[i].format = ip_format_name(ip_output_format(setup, input, i));
        if (!(outputs[i].output = ip_arena_copy_string(arena, name)))
            return ip_fail_memory(error);
    }
    return ip_sum_up_outputs(row, arena, error);
}

static bool blame(const ip_record *first, int failures, ip_arena *arena, const char **cause, ip_error *error) {
    ip_text text = {0};
    ip_text_format(&text, "no %s", ip_base_name(first->output));
    if (failures > 1)
        ip_text_format(&text, ", nor %d more output%s", failures - 1, failures > 2 ? "s" : "");
    ip_text_format(&text, ": %s", first->cause);
    *cause = text.failed ? NULL : ip_arena_copy(arena, text.data, text.length + 1);
    ip_text_free(&text);
    return *cause || ip_fail_memory(error);
}

bool ip_sum_up_outputs(ip_record *row, ip_arena *arena, ip_error *error) {
    ip_record *outputs = row->outputs;
    const ip_record *made = NULL, *failed = NULL;
    int count = row->output_count, failures = 0, alike = 0;
    uint32_t notes = 0;
    for (const ip_record *output = outputs; output < outputs + count; output++) {
        if (output->type == IP_RECORD_FAILED) {
            failed = failed ? failed : output;
            failures++;
            alike += strcmp(output->cause, failed->cause) == 0;
        } else if (output->type != IP_RECORD_DROPPED) {
            made = made ? made : output;
            notes |= output->outcome.notes;
        }
    }
    *row = *(failed ? failed : made ? made : outputs);
    row->index = 0;
    row->format = NULL;
    row->outcome.notes = notes;
    // Then the fault is the input's own.
    if (alike == count)
        return true;
    row->outputs = outputs;
    row->output_count = count;
    return !failed || blame(failed, failures, arena, &row->cause, error);
}

static bool record_of_page(const ip_setup *setup, const ip_record *whole, const char *path, int place, ip_arena *arena,
                           ip_record *page, ip_error *error) {
    *page = place < whole->page_count ? whole->pages[place] : *whole;
    page->format = whole->format;
    page->output = path;
    if (!page->cause && ip_record_has_cause(whole)) {
        page->type = whole->type;
        page->cause = whole->cause;
    }
    if (!whole->numbered)
        page->output_size = whole->output_size;
    if (!whole->numbered || !path)
        return true;
    char *own = ip_arena_take(arena, strlen(path) + 1 + IP_PAGE_IN_NAME);
    if (!own)
        return ip_fail_memory(error);
    ip_name_page(setup, memcpy(own, path, strlen(path) + 1), page->page);
    page->output = own;
    return true;
}

bool ip_row_of_page(const ip_setup *setup, const ip_record *whole, const char *path, int place, ip_arena *arena,
                    ip_record *row, ip_error *error) {
    if (!whole->output_count)
        return record_of_page(setup, whole, path, place, arena, row, error);
    *row = (ip_record){.outputs = ip_arena_take(arena, (size_t)whole->output_count * sizeof *row),
                       .output_count = whole->output_count};
    if (!row->outputs)
        return ip_fail_memory(error);
    for (int i = 0; i < row->output_count; i++)
        if (!record_of_page(setup, &whole->outputs[i], whole->outputs[i].output, place, arena, &row->outputs[i], error))
            return false;
    return ip_sum_up_outputs(row, arena, error);
}

bool ip_describe_outputs(const ip_setup *setup, const ip_record *row, ip_arena *arena, ip_job_output *outputs,
                         ip_error *error) {
    for (int i = 0; i < row->output_count; i++) {
        const ip_record *record = &row->outputs[i];
        const ip_variant *variant = ip_recipe_variant(&setup->options->recipe, i);
        outputs[i] = (ip_job_output){variant ? variant->name : NULL, record->format};
        if (ip_record_has_cause(record)) {
            *(record->type == IP_RECORD_FAILED ? &outputs[i].error : &outputs[i].reason) = record->cause;
            continue;
        }
        char *path = ip_arena_take(arena, strlen(setup->output) + strlen(record->output) + 1);
        if (!path)
            return ip_fail_memory(error);
        stpcpy(stpcpy(path, setup->output), record->output);
        outputs[i].path = path;
        outputs[i].shape = record->outcome.shape;
        outputs[i].bytes = record->output_size;
    }
    return true;
}
