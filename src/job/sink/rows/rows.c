#include "job/sink/rows/rows.h"

#include "job/sink/rows/outputs.h"

static bool note_good(ip_rows *rows, const ip_record *record, const ip_job_file *file, ip_error *error) {
    ip_job_summary *summary = rows->tally->summary;
    const ip_outcome *outcome = &record->outcome;
    for (uint32_t notes = outcome->notes; notes; notes &= notes - 1)
        summary->notes[__builtin_ctz(notes)]++;
    if (file->resumed)
        return !rows->dedupe->compares ||
               ip_dedupe_keep(rows->dedupe, ip_dedupe_hash_of(rows->dedupe, outcome), file->input, error);
    ip_ran ran = outcome->ran;
    summary->on_gpu += ran.decode == IP_RAN_ON_GPU || ran.stages == IP_RAN_ON_GPU || ran.encode == IP_RAN_ON_GPU;
    return true;
}

static bool note_dropped(ip_rows *rows, const ip_record *record, const ip_job_file *file, ip_error *error) {
    rows->dropped++;
    rows->duplicates += record->duplicate_of != NULL;
    return !rows->store->setup->sheet || ip_is_companion(record) ||
           ip_sheet_add(&rows->sheet, file->input, record->duplicate_of, error);
}

static void note_written(const ip_rows *rows, const ip_record *record, const char *path) {
    const ip_setup *setup = rows->store->setup;
    ip_job_summary *summary = rows->tally->summary;
    summary->outputs += record->numbered ? ip_record_pictures(record) : 1;
    if (record->output_size <= record->input_size || setup->options->recipe.encode.optimize)
        return;
    ip_format format = record->format  ? ip_format_named(record->format)
                       : setup->format ? setup->format
                                       : ip_format_of_path(path);
    summary->grown += format == IP_FORMAT_JPEG || format == IP_FORMAT_PNG || format == IP_FORMAT_TIFF;
}

// The summary counts inputs, however many rows they have.
static bool note_input(ip_rows *rows, const ip_record *record, const ip_job_file *file, ip_error *error) {
    if (record->type == IP_RECORD_DROPPED)
        return note_dropped(rows, record, file, error);
    if (!record->output_count && file->output && !file->resumed)
        note_written(rows, record, file->output);
    for (const ip_record *output = record->outputs; output && output < record->outputs + record->output_count; output++)
        if (!ip_record_has_cause(output) && output->time == rows->store->journal.time)
            note_written(rows, output, output->output);
    return record->type == IP_RECORD_FAILED || note_good(rows, record, file, error);
}

static bool list_outputs(ip_rows *rows, const ip_record *row, ip_job_file *file, ip_error *error) {
    ip_arena_reset(&rows->paths);
    ip_job_output *outputs = ip_arena_take(&rows->paths, (size_t)row->output_count * sizeof *outputs);
    if (!outputs)
        return ip_fail_memory(error);
    if (!ip_describe_outputs(rows->store->setup, row, &rows->paths, outputs, error))
        return false;
    file->outputs = outputs;
    file->output_count = row->output_count;
    for (int i = row->output_count; i-- > 0;)
        if (outputs[i].path && !file->error)
            file->output = outputs[i].path;
    return true;
}

static bool tell_row(ip_rows *rows, const ip_record *record, ip_job_file file, const char *details, ip_error *error) {
    const ip_setup *setup = rows->store->setup;
    const ip_pipeline *pipeline = setup->options->recipe.pipeline;
    bool good = !ip_record_has_cause(record);
    file.page = record->page;
    if (good) {
        file.shape = record->outcome.shape;
        file.notes = record->outcome.notes;
        file.ran = record->outcome.ran;
        rows->tally->summary->pages += file.page && !file.resumed;
    } else if (record->type == IP_RECORD_FAILED) {
        file.error = record->cause;
    } else {
        file.reason = record->cause;
        file.duplicate_of = record->duplicate_of;
    }
    if ((good && !ip_totals_add(&rows->totals, pipeline, &record->outcome, error)) ||
        (record->output_count && !file.reason && !list_outputs(rows, record, &file, error)))
        return false;
    if (ip_rows_are_wanted(setup)) {
        ip_text_clear(&rows->row);
        ip_text_clear(&rows->details);
        if (good && !details)
            ip_format_details(pipeline, &record->outcome, &rows->details);
        if (file.outputs)
            ip_format_outputs(pipeline, record, file.outputs, &rows->details);
        ip_format_row(pipeline, &file, rows->store->kind->append ? &record->index : NULL,
                      details ? details : ip_text_string(&rows->details), &rows->row);
        if (rows->row.failed || rows->details.failed)
            return ip_fail_memory(error);
        if (!ip_report_add(&rows->report, &rows->row, error))
            return false;
        file.row = setup->options->wants_rows ? rows->row.data : NULL;
    }
    ip_tally_announce(rows->tally, &file);
    return true;
}

static bool tell_pages(ip_rows *rows, const ip_record *whole, ip_job_file file, ip_error *error) {
    uint64_t index = whole->index;
    const char *path = file.output;
    for (int place = 0; place < whole->page_count; place++) {
        ip_record row;
        ip_arena_reset(&rows->page);
        if (!ip_row_of_page(rows->store->setup, whole, path, place, &rows->page, &row, error))
            return false;
        bool good = !ip_record_has_cause(&row);
        file.output = good ? row.output : NULL;
        row.index = good ? index++ : 0;
        rows->tally->summary->dropped_pages += !good && !ip_record_has_cause(whole) && !file.resumed;
        if (!tell_row(rows, &row, file, NULL, error))
            return false;
    }
    return true;
}

bool ip_rows_announce(ip_rows *rows, const ip_record *record, ip_job_file file, const char *details, ip_error *error) {
    return note_input(rows, record, &file, error) &&
           (record->page_count && record->type != IP_RECORD_FAILED ? tell_pages(rows, record, file, error)
                                                                   : tell_row(rows, record, file, details, error));
}

// An entry of another shape fails only here, where it is known which input came first.
static bool take_misfit(ip_rows *rows, const ip_input *input, ip_record *record, ip_error *error) {
    rows->misfit = *error;
    rows->tally->counts[input->action == IP_ACTION_RESUMED ? IP_RESUMED : IP_DONE]--;
    rows->tally->counts[IP_FAILED]++;
    record->type = IP_RECORD_FAILED;
    record->cause = rows->misfit.message;
    if (!ip_rows_announce(rows, record, (ip_job_file){.input = input->path}, NULL, error))
        return false;
    *error = rows->misfit;
    return !rows->tally->options->fail_fast;
}

bool ip_rows_flush(ip_rows *rows, ip_error *error) {
    return ip_journal_flush(&rows->store->journal, &rows->lines, error);
}

static bool remember_dropped(ip_rows *rows, const ip_input *input, const ip_record *record, ip_error *error) {
    if (!rows->store->journal.begun || input->action == IP_ACTION_RESUMED || input->type == IP_INPUT_MEMBER ||
        input->repeated || record->type == IP_RECORD_FAILED)
        return true;
    if (!record->output_count && record->type == IP_RECORD_DROPPED)
        ip_journal_add(&rows->lines.text, record);
    for (int i = 0; i < record->output_count; i++)
        if (record->outputs[i].type == IP_RECORD_DROPPED)
            ip_journal_add(&rows->lines.text, &record->outputs[i]);
    return !ip_lines_are_due(&rows->lines) || ip_rows_flush(rows, error);
}

bool ip_rows_take(ip_rows *rows, const ip_input *input, ip_record *record, const char *details, const ip_item *bytes,
                  ip_error *error) {
    ip_store *store = rows->store;
    ip_job_file file = {.input = input->path, .resumed = input->action == IP_ACTION_RESUMED};
    if (ip_record_has_cause(record) || record->output_count)
        return remember_dropped(rows, input, record, error) && ip_rows_announce(rows, record, file, NULL, error);
    ip_payload samples = bytes ? ip_payload_of(*bytes) : (ip_payload){0};
    if (store->kind->append && !store->kind->append(store, record, bytes ? &samples : NULL, error))
        return error->kind == IP_ERROR_INPUT && take_misfit(rows, input, record, error);
    if (store->setup->output) {
        ip_output_path(store->setup, input, 0, &rows->output_path);
        if (rows->output_path.failed)
            return ip_fail_memory(error);
        file.output = rows->output_path.data;
    }
    return ip_rows_announce(rows, record, file, details, error);
}

bool ip_rows_note_member(ip_rows *rows, const ip_input *origin, const ip_input *member, ip_record *record,
                         ip_error *error) {
    record->name = member->path;
    return !origin->archive || !rows->store->kind->note || rows->store->kind->note(rows->store, origin, record, error);
}

ip_record ip_archive_failure(ip_rows *rows, const ip_input *archive, const char *cause) {
    ip_record row = ip_journal_record(&rows->store->journal, IP_RECORD_FAILED);
    row.name = archive->path;
    row.origin_length = strlen(archive->path);
    row.cause = cause;
    rows->tally->total++;
    if (rows->store->kind->keep && !rows->store->kind->packs)
        ip_dedupe_forget(rows->dedupe, archive->path);
    return row;
}

void ip_rows_free(ip_rows *rows) {
    ip_report_close(&rows->report);
    ip_arena_free(&rows->totals.arena);
    ip_arena_free(&rows->sheet.arena);
    ip_arena_free(&rows->recalled);
    ip_arena_free(&rows->paths);
    ip_arena_free(&rows->page);
    ip_text *texts[] = {&rows->row, &rows->input_path, &rows->output_path, &rows->details, &rows->lines.text};
    for (size_t i = 0; i < IP_COUNT_OF(texts); i++)
        ip_text_free(texts[i]);
}
