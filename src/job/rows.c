#include "job/run.h"

static bool announce(ip_job *job, ip_job_file *file, const uint64_t *index, const char *measurements, ip_error *error) {
    const ip_job_options *options = job->setup.options;
    if (ip_job_needs_rows(job)) {
        ip_text_clear(&job->row);
        ip_format_row(file, index, measurements, &job->row);
        if (job->row.failed)
            return ip_fail_memory(error);
        if (!ip_report_add(&job->report, &job->row, error))
            return false;
        file->row = options->wants_rows ? job->row.data : NULL;
    }
    if (options->on_file) {
        pthread_mutex_lock(&job->callback_lock);
        options->on_file(options->user, file);
        pthread_mutex_unlock(&job->callback_lock);
    }
    return true;
}

static bool take_failed(ip_job *job, const ip_input *input, const char *cause, ip_error *error) {
    return announce(job, &(ip_job_file){.input = input->path, .error = cause}, NULL, "", error);
}

// An entry of another shape fails only here, where it is known which input came first.
static bool take_misfit(ip_job *job, const ip_input *input, ip_error *error) {
    ip_error cause = *error;
    atomic_fetch_sub(input->action == IP_ACTION_RESUMED ? &job->resumed : &job->done, 1);
    job->failed++;
    if (!take_failed(job, input, cause.message, error))
        return false;
    *error = cause;
    return !job->setup.options->fail_fast;
}

static bool take_good(ip_job *job, const ip_input *input, ip_record *record, const char *measurements,
                      const uint8_t *samples, ip_error *error) {
    const ip_outcome *outcome = &record->outcome;
    bool stacked = job->setup.target == IP_TARGET_STACK;
    if (stacked && !ip_stack_add(&job->stack, record, samples, error))
        return error->kind == IP_ERROR_INPUT && take_misfit(job, input, error);
    if (!ip_totals_add(&job->totals, job->setup.options->recipe.pipeline, outcome, error))
        return false;
    for (uint32_t notes = outcome->notes; notes; notes &= notes - 1)
        job->summary->notes[__builtin_ctz(notes)]++;
    ip_job_file file = {.input = input->path,
                        .shape = outcome->shape,
                        .notes = outcome->notes,
                        .ran = outcome->ran,
                        .resumed = input->action == IP_ACTION_RESUMED};
    job->summary->on_gpu += !file.resumed && (file.ran.decode == IP_RAN_ON_GPU || file.ran.stages == IP_RAN_ON_GPU ||
                                              file.ran.encode == IP_RAN_ON_GPU);
    if (job->setup.output) {
        ip_output_path(&job->setup, input, &job->output_path);
        if (job->output_path.failed)
            return ip_fail_memory(error);
        file.output = job->output_path.data;
    }
    return announce(job, &file, stacked ? &record->index : NULL, measurements, error);
}

bool ip_take_resumed(ip_job *job, size_t end, ip_error *error) {
    for (; job->next_input < end; job->next_input++) {
        const ip_input *input = &job->setup.inputs.items[job->next_input];
        ip_record record;
        if (input->action != IP_ACTION_RESUMED)
            continue;
        if (!ip_check_cancelled(job->setup.options, error) ||
            !ip_history_fetch(&job->history, &job->journal, input, &record, error))
            return false;
        record.settings_id = job->journal.settings_id;
        ip_text_clear(&job->measurements);
        if (ip_job_needs_rows(job))
            ip_format_measurements(job->setup.options->recipe.pipeline, &record.outcome, &job->measurements);
        if (job->measurements.failed)
            return ip_fail_memory(error);
        if (!take_good(job, input, &record, ip_text_string(&job->measurements), NULL, error))
            return false;
    }
    return true;
}

bool ip_take_result(void *user, size_t number, const uint8_t *bytes, ip_error *error) {
    ip_job *job = user;
    const ip_input *input = &job->setup.inputs.items[job->scheduled[number]];
    const ip_result *result = (const ip_result *)bytes;
    // After a stop, a stack ends at the first gap. Filling one later would mean copying the whole file.
    bool left_out = job->setup.target == IP_TARGET_STACK && number != job->next_result;
    if (!left_out) {
        job->next_result = number + 1;
        if (!ip_take_resumed(job, job->scheduled[number], error))
            return false;
    }
    ip_record record = ip_journal_record(&job->journal, IP_RECORD_STACKED);
    record.name = input->path;
    record.input_size = result->input_size;
    record.input_modified = job->modified[number];
    record.outcome = result->outcome;
    const uint64_t *words = (const uint64_t *)(result + 1);
    for (int slot = 0; slot < record.outcome.measurement_count; slot++) {
        record.outcome.measurements[slot].words = words;
        words += record.outcome.word_counts[slot];
    }
    const char *text = (const char *)words;
    if (result->failed)
        return take_failed(job, input, text, error);
    job->done -= left_out;
    return left_out || take_good(job, input, &record, text, (const uint8_t *)text + result->text_size, error);
}
