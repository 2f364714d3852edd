#include "job/run.h"

#include "core/clock.h"
#include "job/sink/writer.h"
#include "os/machine.h"

#include <fcntl.h>
#include <stdlib.h>

#define PROGRESS_SECONDS 0.1

// Results that wait for their turn get an eighth of the memory; rows need no more than this.
enum { WAITING_SHARE = 8, MOST_WAITING_ROW_BYTES = 64 << 20 };

typedef struct ip_job_worker {
    ip_writer writer;
    ip_text json;
} ip_job_worker;

static void report_progress(ip_job *job) {
    ip_job_progress *progress = &job->summary->progress;
    progress->done = job->done;
    progress->failed = job->failed;
    progress->resumed = job->resumed;
    progress->bytes_read = job->bytes_read;
    progress->bytes_written = job->bytes_written;
    progress->pixels = job->pixels;
    job->progress_at = ip_now();
    progress->seconds = job->progress_at - job->started_at;
    if (job->setup.options->on_progress)
        job->setup.options->on_progress(job->setup.options->user, progress);
}

static void count_result(ip_job *job, const ip_work *work, bool failed) {
    atomic_fetch_add(failed ? &job->failed : &job->done, 1);
    job->bytes_read += work->input.size;
    if (!failed) {
        job->bytes_written += work->output.head.size + work->output.body.size + work->output.tail.size;
        job->pixels += (uint64_t)work->header.shape.width * (uint64_t)work->header.shape.height;
    }
    if (ip_now() - job->progress_at >= PROGRESS_SECONDS && pthread_mutex_trylock(&job->callback_lock) == 0) {
        report_progress(job);
        pthread_mutex_unlock(&job->callback_lock);
    }
}

// Editors and spreadsheets add these to a list, but a name may really have them.
static const char *hint_at_spelling(const char *path) {
    size_t length = strlen(path);
    if (length > 0 && (strchr(" \t", path[0]) || strchr(" \t", path[length - 1])))
        return "; the white space around it counts as part of the name";
    if (length > 1 && strchr("\"'", path[0]) && path[length - 1] == path[0])
        return "; the quotes around it count as part of the name";
    return "";
}

// O_NONBLOCK keeps a listed pipe from hanging the job, but a file server's lease on a file has to be waited for.
static int open_file(const ip_input *input, struct stat *status, ip_error *error) {
    errno = input->problem;
    int file = input->problem ? -1 : open(input->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0 && errno == EWOULDBLOCK)
        file = open(input->path, O_RDONLY | O_CLOEXEC);
    if (file >= 0 && fstat(file, status) != 0)
        ip_close(&file);
    if (file < 0) {
        char buffer[128];
        const char *hint = errno == ENOENT ? hint_at_spelling(input->path) : "";
        ip_set_error(error, IP_ERROR_INPUT, "cannot be opened: %s%s", strerror_r(errno, buffer, sizeof buffer), hint);
    } else if (!S_ISREG(status->st_mode)) {
        ip_set_error(error, IP_ERROR_INPUT, "it is not a regular file");
        ip_close(&file);
    }
    return file;
}

static void open_input(void *user, int worker, ip_work *work, int *descriptor) {
    (void)worker;
    const ip_job *job = user;
    const ip_input *input = &job->setup.inputs.items[job->scheduled[work->index]];
    work->named_format = input->format;
    work->output_format = input->output_format;
    work->replaces_input = input->action == IP_ACTION_REPLACE_INPUT;
    struct stat status;
    if (input->action == IP_ACTION_IN_DOUBT) {
        ip_set_error(&work->error, IP_ERROR_INPUT,
                     "it changed after an earlier run worked on it in place, so it may be processed already; it is "
                     "left as it is");
    } else if (input->type == IP_INPUT_STREAM) {
        work->input = (ip_bytes){(const uint8_t *)job->stream.data, job->stream.length};
    } else if ((*descriptor = open_file(input, &status, &work->error)) >= 0) {
        work->input.size = (size_t)status.st_size;
        job->modified[work->index] = ip_modified_at(&status);
    }
}

static void describe_outcome(const ip_pipeline *pipeline, const ip_work *work, ip_outcome *outcome) {
    outcome->shape = work->shape;
    outcome->notes = work->header.notes;
    outcome->ran = work->ran;
    outcome->measurement_count = pipeline->report_count;
    for (int slot = 0; slot < pipeline->report_count; slot++) {
        outcome->measurements[slot] = work->measurements[slot];
        outcome->word_counts[slot] = pipeline->reports[slot]->stage->reporter->operation->measurement_words;
    }
}

static bool store(ip_job *job, ip_job_worker *worker, const ip_work *work, const ip_outcome *outcome, ip_error *error) {
    const ip_setup *setup = &job->setup;
    const ip_input *input = &setup->inputs.items[job->scheduled[work->index]];
    if (setup->target == IP_TARGET_NONE || setup->target == IP_TARGET_STACK)
        return true;
    if (setup->target != IP_TARGET_FOLDER && !setup->in_place)
        return ip_output_save(setup->output, setup->options->standard_output,
                              (ip_bytes[]){work->output.head, work->output.body, work->output.tail}, 3,
                              setup->options->sync, error);
    ip_record record = ip_journal_record(&job->journal, IP_RECORD_WROTE);
    record.name = ip_journal_key(setup, input);
    record.input_size = work->input.size;
    record.input_modified = job->modified[work->index];
    record.outcome = *outcome;
    return ip_writer_write(&worker->writer, input, &work->output, &record, error);
}

static bool pass_on(ip_job *job, const ip_work *work, ip_result *result, const char *text, ip_error *error) {
    ip_bytes parts[IP_MAX_REPORTS + 5] = {{(const uint8_t *)result, sizeof *result}};
    int count = 1;
    for (int slot = 0; slot < result->outcome.measurement_count; slot++)
        parts[count++] = (ip_bytes){(const uint8_t *)result->outcome.measurements[slot].words,
                                    result->outcome.word_counts[slot] * sizeof(uint64_t)};
    result->text_size = strlen(text) + 1;
    parts[count++] = (ip_bytes){(const uint8_t *)text, result->text_size};
    if (job->setup.target == IP_TARGET_STACK && !result->failed) {
        parts[count++] = work->output.head;
        parts[count++] = work->output.body;
        parts[count++] = work->output.tail;
    }
    count_result(job, work, result->failed);
    return ip_sequencer_put(&job->sequencer, work->index, parts, count, error);
}

static bool deliver_failed(ip_job *job, const ip_work *work, const char *cause, ip_error *error) {
    return pass_on(job, work, &(ip_result){.failed = true}, cause, error) &&
           (!job->setup.options->fail_fast || ip_fail(error, IP_ERROR_INPUT, "an input failed"));
}

static bool deliver(void *user, int worker_number, const ip_work *work, ip_error *error) {
    ip_job *job = user;
    ip_job_worker *worker = &job->workers[worker_number];
    const ip_pipeline *pipeline = job->setup.options->recipe.pipeline;
    if (work->error.kind != IP_ERROR_NONE)
        return deliver_failed(job, work, work->error.message, error);
    ip_result result = {.input_size = work->input.size};
    describe_outcome(pipeline, work, &result.outcome);
    ip_error problem;
    if (!store(job, worker, work, &result.outcome, &problem)) {
        if (problem.kind == IP_ERROR_INPUT)
            return deliver_failed(job, work, problem.message, error);
        *error = problem;
        return false;
    }
    ip_text_clear(&worker->json);
    if (ip_job_needs_rows(job))
        ip_format_measurements(pipeline, &result.outcome, &worker->json);
    return worker->json.failed ? ip_fail_memory(error)
                               : pass_on(job, work, &result, ip_text_string(&worker->json), error);
}

static bool prepare(ip_job *job, ip_schedule *schedule, ip_error *error) {
    const ip_setup *setup = &job->setup;
    job->scheduled = calloc(setup->inputs.count + 1, sizeof *job->scheduled);
    job->modified = calloc(setup->inputs.count + 1, sizeof *job->modified);
    if (!job->scheduled || !job->modified)
        return ip_fail_memory(error);
    size_t for_large_batches = 0;
    for (size_t i = 0; i < setup->inputs.count; i++) {
        if (setup->inputs.items[i].action == IP_ACTION_RESUMED)
            continue;
        job->scheduled[schedule->count++] = (uint32_t)i;
        for_large_batches += ip_needs_large_batches(setup->inputs.items[i].format);
    }
    schedule->large_batches = 2 * for_large_batches > schedule->count;
    job->resumed = setup->inputs.count - schedule->count;

    bool stacks = setup->target == IP_TARGET_STACK;
    size_t share = schedule->memory / WAITING_SHARE;
    job->sequencer = (ip_sequencer){.count = schedule->count,
                                    .budget = stacks ? share : ip_min_size(share, MOST_WAITING_ROW_BYTES),
                                    .spill_folder = job->journal.begun ? job->journal.path : NULL,
                                    .consume = ip_take_result,
                                    .user = job};
    schedule->memory -= job->sequencer.budget;
    if (!ip_sequencer_start(&job->sequencer, error))
        return false;
    const ip_input *first = setup->inputs.items;
    return schedule->count == 0 || first->type != IP_INPUT_STREAM ||
           ip_read_stream(setup->options, first->path, SIZE_MAX, IP_ERROR_USAGE, &job->stream, error);
}

// What was done is recorded even after a stop, and the first error stands.
static bool run_workers(ip_job *job, const ip_schedule *schedule, ip_error *error) {
    int count = ip_worker_count(schedule);
    job->workers = calloc((size_t)count, sizeof *job->workers);
    if (!job->workers)
        return ip_fail_memory(error);
    for (int i = 0; job->journal.begun && i < count; i++)
        ip_writer_start(&job->workers[i].writer, &job->journal, i);
    bool good = ip_schedule_run(schedule, &job->summary->timings, error);
    ip_error later;
    for (int i = 0; i < count; i++) {
        if (job->journal.begun)
            good = ip_writer_flush(&job->workers[i].writer, good ? error : &later) && good;
        ip_writer_free(&job->workers[i].writer);
        ip_text_free(&job->workers[i].json);
    }
    free(job->workers);
    return ip_sequencer_drain(&job->sequencer, good ? error : &later) && good;
}

bool ip_job_execute(ip_job *job, ip_error *error) {
    const ip_job_options *options = job->setup.options;
    ip_schedule schedule = {.recipe = &options->recipe,
                            .device = options->device,
                            .threads = job->summary->threads,
                            .memory = options->memory ? options->memory : ip_default_memory(),
                            .gpus_expected = job->head_start.running && !job->head_start.found_none,
                            .ends_process = options->ends_process,
                            .cancelled = options->cancelled,
                            .user = job,
                            .open = open_input,
                            .deliver = deliver};
    schedule.device.local_rank = job->setup.shard.local_rank;
    pthread_mutex_init(&job->callback_lock, NULL);
    bool good = prepare(job, &schedule, error);
    if (good) {
        report_progress(job);
        good = (schedule.count == 0 || run_workers(job, &schedule, error)) &&
               ip_take_resumed(job, job->setup.inputs.count, error);
        report_progress(job);
    }
    pthread_mutex_destroy(&job->callback_lock);
    ip_sequencer_free(&job->sequencer);
    ip_text_free(&job->stream);
    free(job->scheduled);
    free(job->modified);
    return good;
}
