#include "job/sink/rows.h"

static bool announce(ip_rows *rows, ip_job_file *file, const uint64_t *index, const char *measurements,
                     ip_error *error) {
    const ip_setup *setup = rows->store->setup;
    if (ip_rows_are_wanted(setup)) {
        ip_text_clear(&rows->row);
        ip_format_row(file, index, measurements, &rows->row);
        if (rows->row.failed)
            return ip_fail_memory(error);
        if (!ip_report_add(&rows->report, &rows->row, error))
            return false;
        file->row = setup->options->wants_rows ? rows->row.data : NULL;
    }
    ip_tally_announce(rows->tally, file);
    return true;
}

bool ip_rows_take_failed(ip_rows *rows, const ip_input *input, const char *cause, ip_error *error) {
    return announce(rows, &(ip_job_file){.input = input->path, .error = cause}, NULL, "", error);
}

// An entry of another shape fails only here, where it is known which input came first.
static bool take_misfit(ip_rows *rows, const ip_input *input, ip_error *error) {
    ip_error cause = *error;
    atomic_fetch_sub(input->action == IP_ACTION_RESUMED ? &rows->tally->resumed : &rows->tally->done, 1);
    rows->tally->failed++;
    if (!ip_rows_take_failed(rows, input, cause.message, error))
        return false;
    *error = cause;
    return !rows->tally->options->fail_fast;
}

bool ip_rows_take_good(ip_rows *rows, const ip_input *input, ip_record *record, const char *measurements,
                       const uint8_t *bytes, ip_error *error) {
    ip_store *store = rows->store;
    ip_job_summary *summary = rows->tally->summary;
    const ip_outcome *outcome = &record->outcome;
    if (store->kind->append && !store->kind->append(store, record, bytes, error))
        return error->kind == IP_ERROR_INPUT && take_misfit(rows, input, error);
    if (!ip_totals_add(&rows->totals, store->setup->options->recipe.pipeline, outcome, error))
        return false;
    for (uint32_t notes = outcome->notes; notes; notes &= notes - 1)
        summary->notes[__builtin_ctz(notes)]++;
    ip_job_file file = {.input = input->path,
                        .shape = outcome->shape,
                        .notes = outcome->notes,
                        .ran = outcome->ran,
                        .resumed = input->action == IP_ACTION_RESUMED};
    summary->on_gpu += !file.resumed && (file.ran.decode == IP_RAN_ON_GPU || file.ran.stages == IP_RAN_ON_GPU ||
                                         file.ran.encode == IP_RAN_ON_GPU);
    if (store->setup->output) {
        ip_output_path(store->setup, input, &rows->output_path);
        if (rows->output_path.failed)
            return ip_fail_memory(error);
        file.output = rows->output_path.data;
    }
    return announce(rows, &file, store->kind->append ? &record->index : NULL, measurements, error);
}

bool ip_rows_take_resumed(ip_rows *rows, size_t end, ip_error *error) {
    const ip_setup *setup = rows->store->setup;
    for (; rows->next_input < end; rows->next_input++) {
        const ip_input *input = &setup->inputs.items[rows->next_input];
        ip_record record;
        if (input->action != IP_ACTION_RESUMED)
            continue;
        if (!ip_check_cancelled(setup->options, error) || !ip_history_fetch(&rows->store->history, input, &record, error))
            return false;
        record.settings_id = rows->store->journal.settings_id;
        ip_text_clear(&rows->measurements);
        if (ip_rows_are_wanted(setup))
            ip_format_measurements(setup->options->recipe.pipeline, &record.outcome, &rows->measurements);
        if (rows->measurements.failed)
            return ip_fail_memory(error);
        if (!ip_rows_take_good(rows, input, &record, ip_text_string(&rows->measurements), NULL, error))
            return false;
    }
    return true;
}

void ip_rows_free(ip_rows *rows) {
    ip_report_close(&rows->report);
    ip_arena_free(&rows->totals.arena);
    ip_text_free(&rows->row);
    ip_text_free(&rows->output_path);
    ip_text_free(&rows->measurements);
}
