// The order of a job's events: look, decide, feed the engine, and finish.
#include "job/job.h"

#include "core/clock.h"
#include "engine/engine.h"
#include "gpu/codec_table.h"
#include "job/dry_run.h"
#include "job/sink/results.h"
#include "job/source/peek.h"
#include "os/machine.h"

// Results that wait for their turn get this part of the memory.
enum { WAITING_SHARE = 8 };

enum { SAMPLES_A_DOUBLING = 4 };

typedef struct job {
    ip_setup setup;
    ip_engine *engine; // NULL in a dry run
    size_t waiting_memory;
    ip_file_source source;
    ip_store store;
    ip_tally tally;
    ip_rows rows;
    ip_results results;
} job;

// A few headers may show that the inputs so far make a long job. CUDA then starts while the rest are listed.
static bool sample_inputs(void *user, const ip_inputs *inputs) {
    const job *self = user;
    size_t share = inputs->count / (size_t)self->setup.shard.count;
    bool of_use = true;
    ip_arena arena = {0};
    for (size_t i = 0; of_use && i < SAMPLES_A_DOUBLING && share > (size_t)self->tally.summary->threads; i++) {
        const ip_input *input = &inputs->items[inputs->count - 1 - i * inputs->count / 2 / SAMPLES_A_DOUBLING];
        ip_header header;
        bool read = ip_gpu_codec_of(input->format) &&
ip_peek_header(input, &self->setup.options->recipe, IP_USUAL_HEAD_BYTES, &arena, &header);
        of_use = ip_engine_expect(self->engine, share, read ? &header : NULL);
    }
    ip_arena_free(&arena);
    return of_use;
}

static bool open_engine(job *self, ip_error *error) {
    const ip_job_options *options = self->setup.options;
    size_t memory = options->memory ? options->memory : ip_default_memory();
    self->waiting_memory = memory / WAITING_SHARE;
    ip_engine_options engine = {.recipe = &options->recipe,
                                .device = options->device,
                                .threads = self->tally.summary->threads,
                                .memory = memory - self->waiting_memory,
                                .ends_process = options->ends_process};
    engine.device.local_rank = self->setup.shard.local_rank;
    // A resumed job may have nothing left to do.
    if (options->device.mode == IP_DEVICE_AUTO && !options->resume) {
        self->setup.inputs.on_growth = sample_inputs;
        self->setup.inputs.user = self;
    }
    return (self->engine = ip_engine_open(&engine, error)) != NULL;
}

// Until here every shard looks at all inputs, so that they agree on what is wrong usage.
static void keep_own_share(ip_setup *setup) {
    ip_index_free(&setup->outputs);
    for (size_t i = 0; i < setup->inputs.count; i++)
        if (!ip_shard_holds(&setup->shard, setup->inputs.items[i].relative))
            setup->inputs.items[i].action = IP_ACTION_OMIT;
    ip_inputs_remove_omitted(&setup->inputs);
}

static const ip_store_kind *store_kind_for(const ip_setup *setup) {
    static const ip_store_kind nowhere = {0};
    static const ip_store_kind *const kinds[] = {[IP_TARGET_NONE] = &nowhere,
                                                 [IP_TARGET_STREAM] = &ip_named_store,
                                                 [IP_TARGET_FILE] = &ip_named_store,
                                                 [IP_TARGET_STACK] = &ip_stack_store,
                                                 [IP_TARGET_FOLDER] = &ip_folder_store};
    return setup->in_place ? &ip_folder_store : kinds[setup->target];
}

// Writes nothing. A folder's history comes early, since it tells its own outputs from inputs that collide.
static bool think_ahead(job *self, ip_error *error) {
    ip_setup *setup = &self->setup;
    ip_store *store = &self->store;
    if (!ip_setup_start(setup, error) || !ip_name_outputs(setup, error) ||
        (store_kind_for(setup) == &ip_folder_store && !ip_store_recall(store, error)) ||
        !ip_check_collisions(setup, error) || !ip_survey_outputs(setup, error) || !ip_survey_named_files(setup, error))
        return false;
    keep_own_share(setup);
    store->kind = store_kind_for(setup);
    return !store->kind->plan || store->kind->plan(store, error);
}

static bool begin_outputs(job *self, ip_error *error) {
    const ip_setup *setup = &self->setup;
    ip_store *store = &self->store;
    int workers = ip_engine_most_workers(self->engine);
    return (!setup->report ||
            ip_output_open(&self->rows.report.output, setup->report, setup->options->standard_output, error)) &&
           (!store->kind->begin || store->kind->begin(store, workers, error)) &&
           ip_results_open(&self->results, &self->source, &self->rows, workers, self->waiting_memory, error);
}

// What was done is recorded even after a stop, and the first error stands.
static bool feed_engine(job *self, ip_error *error) {
    ip_store *store = &self->store;
    ip_feed feed = {.count = self->source.count,
                    .source = ip_file_source_for_engine(&self->source),
                    .sink = ip_results_for_engine(&self->results),
                    .usual_format = self->source.usual_format,
                    .cancelled = self->setup.options->cancelled};
    self->tally.resumed = self->setup.inputs.count - feed.count;
    ip_tally_report(&self->tally);
    ip_engine_submit(self->engine, &feed);
    bool good = ip_engine_wait(self->engine, &feed, error);
    ip_error later;
    good = ip_results_drain(&self->results, good ? error : &later) && good;
    good = good && ip_rows_take_resumed(&self->rows, self->setup.inputs.count, error);
    good = (!store->kind->flush || store->kind->flush(store, good ? error : &later)) && good;
    ip_tally_report(&self->tally);
    return good;
}

static bool finish_report(job *self, ip_error *error) {
    ip_report *report = &self->rows.report;
    return ip_report_flush(report, error) &&
           (!report->output.open || ip_output_commit(&report->output, self->setup.options->sync, error));
}

static bool tell_totals(job *self, ip_error *error) {
    const ip_job_options *options = self->setup.options;
    if (!self->setup.shows_totals) {
        ip_text *summary = &self->tally.summary->measurements;
        ip_totals_describe(&self->rows.totals, options->recipe.pipeline, 0, summary);
        return !summary->failed || ip_fail_memory(error);
    }
    ip_text text = {0};
    ip_totals_describe(&self->rows.totals, options->recipe.pipeline, options->terminal_columns, &text);
    bool shown = ip_write_text(options->standard_output, &text) || ip_fail_writing(error, "standard output");
    ip_text_free(&text);
    return shown;
}

static bool work(job *self, ip_error *error) {
    ip_setup *setup = &self->setup;
    ip_store *store = &self->store;
    const char *shared_name = setup->target == IP_TARGET_FOLDER ? NULL : setup->output;
    if (!ip_file_source_open(&self->source, setup->options, &setup->inputs, shared_name, error) ||
        !begin_outputs(self, error))
        return false;
    self->tally.summary->resumable = store->journal.begun;
    if (!feed_engine(self, error)) {
        ip_error ignored;
        if (error->kind == IP_ERROR_INPUT)
            return finish_report(self, error); // --fail-fast
        ip_report_flush(&self->rows.report, &ignored);
        return false;
    }
    if (!finish_report(self, error) || !ip_totals_plot(&self->rows.totals, setup, error) ||
        (store->kind->finish && !store->kind->finish(store, error)))
        return false;
    self->tally.summary->resumable = false;
    return tell_totals(self, error);
}

static void close_job(job *self) {
    ip_job_summary *summary = self->tally.summary;
    ip_engine_totals totals = {0};
    ip_engine_close(self->engine, &totals);
    summary->timings = totals.timings;
    summary->gpu_failure = totals.gpu_failure;
    ip_timings_sort(&summary->timings, self->setup.options->recipe.pipeline);

    ip_results_close(&self->results);
    ip_rows_free(&self->rows);
    ip_file_source_close(&self->source);
    if (self->store.kind && self->store.kind->close)
        self->store.kind->close(&self->store);
    ip_history_free(&self->store.history);
    ip_journal_close(&self->store.journal);
    ip_setup_free(&self->setup);
    pthread_mutex_destroy(&self->tally.callback_lock);
}

bool ip_job_run(const ip_job_options *options, ip_job_summary *summary, ip_error *error) {
    int threads = ip_affordable_threads(options->threads > 0 ? options->threads : ip_default_threads());
    *summary = (ip_job_summary){.threads = threads};
    job self = {.setup.options = options,
                .store.setup = &self.setup,
                .tally = {options, summary, ip_now(), PTHREAD_MUTEX_INITIALIZER},
                .rows = {&self.store, &self.tally}};
    bool dry = options->mode == IP_JOB_DRY_RUN;
    ip_grow_descriptor_table();
    bool good = ip_shard_parse(options->shard, &self.setup.shard, error) && (dry || open_engine(&self, error)) &&
                think_ahead(&self, error);
    summary->progress.total = self.setup.inputs.count;
    summary->passed_over = self.setup.inputs.passed_over;
    summary->shard_index = self.setup.shard.index;
    summary->shard_count = self.setup.shard.count;
    good = good && (dry ? ip_describe_job(&self.setup, error) : work(&self, error));
    close_job(&self);
    summary->progress.seconds = ip_now() - self.tally.started_at;
    if (good)
        error->kind = IP_ERROR_NONE;
    return good;
}

void ip_job_summary_free(ip_job_summary *summary) {
    ip_text_free(&summary->measurements);
}
