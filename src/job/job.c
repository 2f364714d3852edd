// The order of a job's events: look, decide, feed the engine, and finish.
#include "job/job.h"

#include "core/clock.h"
#include "engine/engine.h"
#include "gpu/codec_table.h"
#include "job/dry_run.h"
#include "job/journal/resume.h"
#include "job/rounds.h"
#include "job/setup/variants.h"
#include "job/sink/rows/summary.h"
#include "job/source/files.h"
#include "job/source/peek.h"
#include "os/machine.h"

// Results that wait for their turn, and the pieces of archives, get this part of the memory.
enum { WAITING_SHARE = 8 };

enum { SAMPLES_A_DOUBLING = 4 };

typedef struct job {
    ip_setup setup;
    ip_engine *engine; // NULL in a dry run
    size_t waiting_memory;
    ip_store store;
    ip_tally tally;
    ip_rows rows;
    ip_dedupe dedupe;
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

// Until here every shard looks at all inputs, so that they agree on what is wrong usage. In place, a repeat would read
// the first one's result.
static void keep_own_share(ip_setup *setup) {
    ip_index_free(&setup->outputs);
    for (ip_input *input = setup->inputs.items; input < setup->inputs.items + setup->inputs.count; input++) {
        setup->inputs.passed_over.repeats += input->repeated && setup->in_place;
        if (input->foreign || (input->repeated && setup->in_place))
            input->action = IP_ACTION_OMIT;
    }
    ip_inputs_remove_omitted(&setup->inputs);
}

static const ip_store_kind *store_kind_for(const ip_setup *setup) {
    static const ip_store_kind nowhere = {0};
    static const ip_store_kind *const kinds[] = {[IP_TARGET_NONE] = &nowhere,
                                                 [IP_TARGET_STREAM] = &ip_named_store,
                                                 [IP_TARGET_FILE] = &ip_named_store,
                                                 [IP_TARGET_STACK] = &ip_stack_store,
                                                 [IP_TARGET_FOLDER] = &ip_folder_store};
    return setup->options->pack ? &ip_pack_store : setup->in_place ? &ip_folder_store : kinds[setup->target];
}

// Writes nothing. A folder's history comes early, since it tells its own outputs from inputs that collide.
static bool think_ahead(job *self, ip_error *error) {
    ip_setup *setup = &self->setup;
    ip_store *store = &self->store;
    if (!ip_setup_start(setup, error))
        return false;
    ip_shard_deal(&setup->shard, &setup->inputs);
    if (!ip_name_outputs(setup, error) ||
        (store_kind_for(setup) == &ip_folder_store &&
         !(ip_store_recall(store, error) && ip_omit_earlier_outputs(setup, &store->history, error))) ||
        !ip_check_collisions(setup, error) || !ip_survey_outputs(setup, error) ||
        !ip_survey_named_files(setup, error) ||
        !ip_dedupe_start(&self->dedupe, setup->options, &setup->inputs, self->tally.summary->threads, error))
        return false;
    keep_own_share(setup);
    store->kind = store_kind_for(setup);
    return !store->kind->plan || store->kind->plan(store, error);
}

static bool begin_outputs(job *self, ip_error *error) {
    const ip_setup *setup = &self->setup;
    ip_store *store = &self->store;
    return (!setup->report ||
            ip_output_open(&self->rows.report.output, setup->report, setup->options->standard_output, error)) &&
           (!store->kind->begin || store->kind->begin(store, ip_engine_most_workers(self->engine) + 1, error));
}

// What was done is recorded even after a stop, and the first error stands.
static bool feed_engine(job *self, ip_error *error) {
    ip_store *store = &self->store;
    const ip_inputs *inputs = &self->setup.inputs;
    size_t files = 0, resumed = 0;
    for (const ip_input *input = inputs->items; input < inputs->items + inputs->count; input++) {
        files += !input->archive;
        resumed += !input->archive && input->action == IP_ACTION_RESUMED;
    }
    self->tally.total += files;
    self->tally.counts[IP_RESUMED] += resumed;
    ip_tally_report(&self->tally);
    ip_error later;
    bool good = ip_run_rounds(self->engine, &self->rows, self->waiting_memory, error);
    good = ip_rows_flush(&self->rows, good ? error : &later) && good;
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
    if (!ip_read_lone_stream(setup->options, &setup->inputs, error) || !begin_outputs(self, error))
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
        (store->kind->finish && !store->kind->finish(store, error)) ||
        (setup->sheet && !ip_sheet_save(&self->rows.sheet, setup, error)) ||
        (setup->summary && !ip_save_summary(&self->rows, error)))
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

    ip_rows_free(&self->rows);
    ip_dedupe_free(&self->dedupe);
    if (self->store.kind && self->store.kind->close)
        self->store.kind->close(&self->store);
    ip_history_free(&self->store.history);
    ip_journal_close(&self->store.journal);
    ip_setup_free(&self->setup);
    pthread_mutex_destroy(&self->tally.callback_lock);
}

static bool run(const ip_job_options *options, ip_job_summary *summary, ip_error *error) {
    int threads = ip_affordable_threads(options->threads > 0 ? options->threads : ip_default_threads());
    summary->threads = threads;
    job self = {.setup.options = options,
                .store = {.setup = &self.setup, .rows = &self.rows},
                .tally = {options, summary, ip_now(), PTHREAD_MUTEX_INITIALIZER},
                .rows = {&self.store, &self.tally, &self.dedupe}};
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

// --dedupe takes the input's own hash, unless the pipeline has one.
static bool imply_hash(ip_job_options *options, ip_pipeline **hashing, ip_error *error) {
    if (!options->dedupe || options->hash_count > 0 || ip_hash_slot_of(options->recipe.pipeline) >= 0)
        return true;
    ip_text text = {0};
    ip_text_format(&text, "phash %s", options->recipe.pipeline->text);
    bool good = (!text.failed || ip_fail_memory(error)) &&
                (*hashing = ip_pipeline_parse_for_depth(text.data, options->recipe.pipeline->keeps_depth, error));
    ip_text_free(&text);
    options->recipe.pipeline = *hashing;
    options->hash_is_implied = true;
    return good;
}

bool ip_job_run(const ip_job_options *given, ip_job_summary *summary, ip_error *error) {
    *summary = (ip_job_summary){0};
    ip_job_options options = *given;
    ip_pipeline *hashing = NULL;
    ip_variants variants = {0};
    bool good = imply_hash(&options, &hashing, error) && ip_variants_read(&variants, &options, error) &&
                run(&options, summary, error);
    ip_variants_free(&variants);
    ip_pipeline_free(hashing);
    return good;
}

void ip_job_summary_free(ip_job_summary *summary) {
    ip_text_free(&summary->measurements);
}
