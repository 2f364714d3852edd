#include "job/sink/result.h"

#include <stdlib.h>

// It is followed by the measurements' words, two texts with their NULs, and the bytes that are yet to be written.
typedef struct result {
    ip_record_type type;
    ip_outcome outcome;
    uint64_t input_size, hash;
    const char *duplicate_of;
    size_t text_size; // the cause, or the row's details
    size_t drawn_size, output_size;
} result;

bool ip_results_open(ip_results *results, ip_rows *rows, int workers, ip_error *error) {
    *results = (ip_results){rows, calloc((size_t)workers, sizeof(ip_text))};
    results->workers = results->details ? workers : 0;
    return results->details || ip_fail_memory(error);
}

void ip_results_close(ip_results *results) {
    for (int i = 0; i < results->workers; i++)
        ip_text_free(&results->details[i]);
    free(results->details);
    *results = (ip_results){0};
}

bool ip_result_must_wait(const ip_rows *rows, const ip_input *input) {
    return input->type == IP_INPUT_MEMBER || rows->store->kind->packs || rows->dedupe->compares;
}

static void describe_record(const ip_store *store, const ip_input *input, const result *made, ip_record *record) {
    *record = ip_journal_record(&store->journal, made->type);
    record->name = ip_journal_key(store->setup, input);
    record->input_size = made->input_size;
    record->input_modified = input->modified;
    record->outcome = made->outcome;
    record->duplicate_of = made->duplicate_of;
}

static void describe_outcome(const ip_recipe *recipe, const ip_work *work, ip_outcome *outcome) {
    const ip_pipeline *pipeline = recipe->pipeline;
    outcome->shape = work->shape;
    outcome->notes = work->header.notes;
    outcome->ran = work->ran;
    outcome->measurement_count = pipeline->report_count;
    for (int slot = 0; slot < pipeline->report_count; slot++) {
        outcome->measurements[slot] = work->measurements[slot];
        outcome->word_counts[slot] = pipeline->reports[slot]->stage->reporter->operation->measurement_words;
    }
    outcome->source = (ip_origin){ip_format_name(work->header.format), work->upright_width, work->upright_height,
                                  recipe->keep_orientation ? 1 : ip_clamp(work->header.metadata.orientation, 1, 8)};
    outcome->geometry = work->geometry;
    outcome->drawn = work->drawn;
}

static bool enqueue(result *made, const char *text, const ip_encoded *output, ip_sequencer *sequencer, size_t number,
                    ip_error *error) {
    ip_bytes parts[IP_MAX_REPORTS + 6] = {{(const uint8_t *)made, sizeof *made}};
    int count = 1;
    for (int slot = 0; slot < made->outcome.measurement_count; slot++)
        parts[count++] = (ip_bytes){(const uint8_t *)made->outcome.measurements[slot].words,
                                    made->outcome.word_counts[slot] * sizeof(uint64_t)};
    made->text_size = strlen(text) + 1;
    made->drawn_size = made->outcome.drawn ? strlen(made->outcome.drawn) + 1 : 0;
    parts[count++] = (ip_bytes){(const uint8_t *)text, made->text_size};
    parts[count++] = (ip_bytes){(const uint8_t *)made->outcome.drawn, made->drawn_size};
    if (output) {
        parts[count++] = output->head;
        parts[count++] = output->body;
        parts[count++] = output->tail;
        made->output_size = ip_parts_size(parts + count - 3, 3);
    }
    return ip_sequencer_put(sequencer, number, parts, count, error);
}

bool ip_result_pass_on(ip_results *results, int worker, const ip_input *input, const ip_work *work,
                       ip_sequencer *sequencer, size_t number, ip_error *error) {
    ip_rows *rows = results->rows;
    ip_store *store = rows->store;
    const ip_job_options *options = store->setup->options;
    bool waits = ip_result_must_wait(rows, input);
    result made = {IP_RECORD_WROTE, .input_size = work->input.size};
    const ip_error *problem = work->error.kind ? &work->error : NULL;
    if (!problem)
        describe_outcome(&options->recipe, work, &made.outcome);
    if (!problem && !waits && store->kind->put) {
        ip_record record;
        describe_record(store, input, &made, &record);
        problem = store->kind->put(store, worker, input, &work->output, &record, error) ? NULL : error;
        if (problem && problem->kind != IP_ERROR_INPUT)
            return false;
    }
    ip_text *details = &results->details[worker];
    ip_text_clear(details);
    if (problem) {
        made.type = problem->kind == IP_ERROR_DROPPED ? IP_RECORD_DROPPED : IP_RECORD_FAILED;
        made.duplicate_of = ip_dedupe_listed_original(rows->dedupe, input->path);
        ip_text_add(details, problem->message);
    } else if (ip_rows_are_wanted(store->setup) && !ip_store_keeps(store, input)) {
        ip_format_details(options->recipe.pipeline, &made.outcome, details);
    }
    if (details->failed)
        return ip_fail_memory(error);
    if (!problem && rows->dedupe->compares)
        made.hash = ip_dedupe_hash_of(rows->dedupe, &made.outcome);
    ip_tally_read(rows->tally, work);
    if (!waits)
        ip_tally_count(rows->tally, ip_fate_of(made.type),
                       work->output.head.size + work->output.body.size + work->output.tail.size);
    bool carries = !problem && (waits || store->kind->append);
    return enqueue(&made, ip_text_string(details), carries ? &work->output : NULL, sequencer, number, error) &&
           (made.type != IP_RECORD_FAILED || !options->fail_fast || ip_fail(error, IP_ERROR_INPUT, "an input failed"));
}

ip_part ip_result_unpack(const ip_rows *rows, const ip_input *input, const uint8_t *bytes, ip_record *row) {
    const result *made = (const result *)bytes;
    describe_record(rows->store, input, made, row);
    const uint64_t *words = (const uint64_t *)(made + 1);
    for (int slot = 0; slot < row->outcome.measurement_count; slot++) {
        row->outcome.measurements[slot].words = words;
        words += row->outcome.word_counts[slot];
    }
    const char *text = (const char *)words, *drawn = text + made->text_size;
    bool good = !ip_record_has_cause(row);
    row->cause = good ? NULL : text;
    row->outcome.drawn = made->drawn_size ? drawn : NULL;
    ip_item output = {-1, .memory = (const uint8_t *)drawn + made->drawn_size, .size = made->output_size};
    return (ip_part){input, IP_ROLE_IMAGE, row, good && *text ? text : NULL, made->hash, output};
}
