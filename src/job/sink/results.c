#include "job/sink/results.h"

#include <stdlib.h>

// Rows alone need no more than this.
enum { MOST_WAITING_ROW_BYTES = 64 << 20 };

// An item of the sequencer. It is followed by the measurements' words, the text with its NUL, and the bytes for a store
// that appends.
typedef struct result {
    ip_outcome outcome;
    uint64_t input_size;
    bool failed;
    size_t text_size; // the error, or the measurements as JSON
} result;

static ip_record record_of(const ip_store *store, const ip_input *input, const result *made) {
    ip_record record = ip_journal_record(&store->journal, IP_RECORD_WROTE);
    record.name = ip_journal_key(store->setup, input);
    record.input_size = made->input_size;
    record.input_modified = input->modified;
    record.outcome = made->outcome;
    return record;
}

static bool take_in_order(void *user, size_t number, const uint8_t *bytes, ip_error *error) {
    ip_results *results = user;
    ip_rows *rows = results->rows;
    const ip_input *input = ip_input_of(results->source, number);
    const result *made = (const result *)bytes;
    // After a stop, a store that appends ends at the first gap. Filling one later would mean copying the whole file.
    bool left_out = rows->store->kind->append && number != results->next_number;
    if (!left_out) {
        results->next_number = number + 1;
        if (!ip_rows_take_resumed(rows, results->source->numbers[number], error))
            return false;
    }
    ip_record record = record_of(rows->store, input, made);
    const uint64_t *words = (const uint64_t *)(made + 1);
    for (int slot = 0; slot < record.outcome.measurement_count; slot++) {
        record.outcome.measurements[slot].words = words;
        words += record.outcome.word_counts[slot];
    }
    const char *text = (const char *)words;
    if (made->failed)
        return ip_rows_take_failed(rows, input, text, error);
    rows->tally->done -= left_out;
    return left_out || ip_rows_take_good(rows, input, &record, text, (const uint8_t *)text + made->text_size, error);
}

static bool pass_on(ip_results *results, const ip_work *work, result *made, const char *text, ip_error *error) {
    ip_bytes parts[IP_MAX_REPORTS + 5] = {{(const uint8_t *)made, sizeof *made}};
    int count = 1;
    for (int slot = 0; slot < made->outcome.measurement_count; slot++)
        parts[count++] = (ip_bytes){(const uint8_t *)made->outcome.measurements[slot].words,
                                    made->outcome.word_counts[slot] * sizeof(uint64_t)};
    made->text_size = strlen(text) + 1;
    parts[count++] = (ip_bytes){(const uint8_t *)text, made->text_size};
    if (results->rows->store->kind->append && !made->failed) {
        parts[count++] = work->output.head;
        parts[count++] = work->output.body;
        parts[count++] = work->output.tail;
    }
    ip_tally_count(results->rows->tally, work, made->failed);
    return ip_sequencer_put(&results->sequencer, work->index, parts, count, error);
}

static bool deliver_failed(ip_results *results, const ip_work *work, const char *cause, ip_error *error) {
    return pass_on(results, work, &(result){.failed = true}, cause, error) &&
           (!results->source->options->fail_fast || ip_fail(error, IP_ERROR_INPUT, "an input failed"));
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

static bool deliver(void *user, int worker, const ip_work *work, ip_error *error) {
    ip_results *results = user;
    ip_store *store = results->rows->store;
    const ip_pipeline *pipeline = store->setup->options->recipe.pipeline;
    if (work->error.kind != IP_ERROR_NONE)
        return deliver_failed(results, work, work->error.message, error);
    result made = {.input_size = work->input.size};
    describe_outcome(pipeline, work, &made.outcome);
    const ip_input *input = ip_input_of(results->source, work->index);
    ip_record record = record_of(store, input, &made);
    ip_error problem;
    if (store->kind->put && !store->kind->put(store, worker, input, &work->output, &record, &problem)) {
        if (problem.kind == IP_ERROR_INPUT)
            return deliver_failed(results, work, problem.message, error);
        *error = problem;
        return false;
    }
    ip_text *json = &results->json[worker];
    ip_text_clear(json);
    if (ip_rows_are_wanted(store->setup))
        ip_format_measurements(pipeline, &made.outcome, json);
    return json->failed ? ip_fail_memory(error) : pass_on(results, work, &made, ip_text_string(json), error);
}

bool ip_results_open(ip_results *results, const ip_file_source *source, ip_rows *rows, int workers, size_t memory,
                     ip_error *error) {
    const ip_store *store = rows->store;
    *results = (ip_results){.source = source, .rows = rows, .json = calloc((size_t)workers, sizeof(ip_text))};
    if (!results->json)
        return ip_fail_memory(error);
    results->workers = workers;
    results->sequencer = (ip_sequencer){.count = source->count,
                                        .budget = store->kind->append ? memory : ip_min_size(memory, MOST_WAITING_ROW_BYTES),
                                        .spill_folder = store->journal.begun ? store->journal.path : NULL,
                                        .consume = take_in_order,
                                        .user = results};
    return ip_sequencer_start(&results->sequencer, error);
}

ip_sink ip_results_for_engine(ip_results *results) {
    return (ip_sink){.deliver = deliver, .user = results};
}

bool ip_results_drain(ip_results *results, ip_error *error) {
    return ip_sequencer_drain(&results->sequencer, error);
}

void ip_results_close(ip_results *results) {
    ip_sequencer_free(&results->sequencer);
    for (int i = 0; i < results->workers; i++)
        ip_text_free(&results->json[i]);
    free(results->json);
    *results = (ip_results){0};
}
