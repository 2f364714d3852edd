#include "core/clock.h"
#include "job/run.h"
#include "os/machine.h"

static bool read_history(ip_job *job, ip_error *error) {
    return ip_journal_open(&job->journal, &job->setup, error) &&
           ip_history_read(&job->history, &job->journal, &job->setup, error);
}

// Until here every shard looks at all inputs, so that they agree on what is wrong usage.
static void keep_own_share(ip_setup *setup) {
    ip_index_free(&setup->outputs);
    for (size_t i = 0; i < setup->inputs.count; i++)
        if (!ip_shard_holds(&setup->shard, setup->inputs.items[i].relative))
            setup->inputs.items[i].action = IP_ACTION_DROP;
    ip_inputs_remove_dropped(&setup->inputs);
}

// Writes nothing. A single file has a journal only when it replaces its input.
static bool think_ahead(ip_job *job, ip_error *error) {
    ip_setup *setup = &job->setup;
    if (!ip_setup_start(setup, error) || !ip_name_outputs(setup, error) ||
        (setup->target == IP_TARGET_FOLDER && !read_history(job, error)) || !ip_check_collisions(setup, error) ||
        !ip_survey_outputs(setup, error) || !ip_survey_named_files(setup, error))
        return false;
    keep_own_share(setup);
    if (setup->target == IP_TARGET_STACK)
        return read_history(job, error) && ip_stack_open(&job->stack, setup, &job->journal, &job->history, error);
    return (setup->target != IP_TARGET_FILE || !setup->in_place || read_history(job, error)) &&
           ip_choose_actions(setup, &job->journal, &job->history, error);
}

static bool show_totals(const ip_job *job, ip_error *error) {
    const ip_job_options *options = job->setup.options;
    ip_text text = {0};
    ip_totals_describe(&job->totals, options->recipe.pipeline, options->terminal_columns, &text);
    bool shown = ip_write_text(options->standard_output, &text) || ip_fail_writing(error, "standard output");
    ip_text_free(&text);
    return shown;
}

static bool finish_outputs(ip_job *job, ip_error *error) {
    ip_record end = ip_journal_record(&job->journal, IP_RECORD_END);
    end.output_modified = ip_wall_clock();
    if (job->setup.target == IP_TARGET_STACK)
        return ip_stack_finish(&job->stack, error);
    return !job->journal.begun || ip_journal_append(&job->journal, &end, job->setup.options->sync, error);
}

static bool finish_report(ip_job *job, ip_error *error) {
    return ip_report_flush(&job->report, error) &&
           (!job->report.output.open || ip_output_commit(&job->report.output, job->setup.options->sync, error));
}

static bool work(ip_job *job, ip_error *error) {
    const ip_setup *setup = &job->setup;
    if ((setup->report &&
         !ip_output_open(&job->report.output, setup->report, setup->options->standard_output, error)) ||
        (job->journal.setup && !ip_journal_begin(&job->journal, error)))
        return false;
    job->summary->resumable = job->journal.begun;
    if (!ip_job_execute(job, error)) {
        ip_error ignored;
        if (job->stack.journal)
            ip_stack_flush(&job->stack, &ignored);
        if (error->kind == IP_ERROR_INPUT)
            return finish_report(job, error); // --fail-fast
        ip_report_flush(&job->report, &ignored);
        return false;
    }
    if (!finish_report(job, error) || !ip_totals_plot(&job->totals, setup, error) || !finish_outputs(job, error))
        return false;
    job->summary->resumable = false;
    if (setup->shows_totals)
        return show_totals(job, error);
    ip_totals_describe(&job->totals, setup->options->recipe.pipeline, 0, &job->summary->measurements);
    return !job->summary->measurements.failed || ip_fail_memory(error);
}

static void free_job(ip_job *job) {
    ip_report_close(&job->report);
    ip_stack_close(&job->stack);
    ip_history_free(&job->history);
    ip_journal_close(&job->journal);
    ip_setup_free(&job->setup);
    ip_arena_free(&job->totals.arena);
    ip_text_free(&job->row);
    ip_text_free(&job->output_path);
    ip_text_free(&job->measurements);
}

bool ip_job_run(const ip_job_options *options, ip_job_summary *summary, ip_error *error) {
    *summary = (ip_job_summary){.threads = options->threads > 0 ? options->threads : ip_default_threads()};
    ip_job job = {.setup.options = options, .summary = summary, .started_at = ip_now()};
    ip_grow_descriptor_table();
    ip_head_start_begin(&job.head_start, &job.setup, summary->threads);
    bool good = think_ahead(&job, error);
    summary->progress.total = job.setup.inputs.count;
    summary->passed_over = job.setup.inputs.passed_over;
    summary->shard_index = job.setup.shard.index;
    summary->shard_count = job.setup.shard.count;
    good = good && (options->mode == IP_JOB_DRY_RUN ? ip_job_describe(&job, error) : work(&job, error));
    ip_head_start_end(&job.head_start);
    free_job(&job);
    ip_timings_sort(&summary->timings, options->recipe.pipeline);
    summary->progress.seconds = ip_now() - job.started_at;
    if (good)
        error->kind = IP_ERROR_NONE;
    return good;
}

void ip_job_summary_free(ip_job_summary *summary) {
    ip_text_free(&summary->measurements);
}
