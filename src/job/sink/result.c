#include "job/sink/result.h"

#include "job/sink/outputs.h"

#include <stdlib.h>

// One for each output that was tried, followed by the measurements' words, the cause or the row's details, and the
// drawn stages. After the last come the bytes that are yet to be written.
typedef struct result {
    ip_record_type type;
    ip_outcome outcome;
    uint64_t input_size, output_size;
    const char *duplicate_of;
} result;

bool ip_results_open(ip_results *results, ip_rows *rows, int workers, ip_error *error) {
    *results = (ip_results){rows, calloc((size_t)workers, sizeof(ip_text))};
    results->workers = results->heads ? workers : 0;
    return results->heads || ip_fail_memory(error);
}

void ip_results_close(ip_results *results) {
    for (int i = 0; i < results->workers; i++)
        ip_text_free(&results->heads[i]);
    free(results->heads);
    *results = (ip_results){0};
}

bool ip_result_must_wait(const ip_rows *rows, const ip_input *input) {
    return input->type == IP_INPUT_MEMBER || rows->store->kind->packs || rows->dedupe->compares;
}

static void describe_record(const ip_store *store, const ip_input *input, int output, const result *made,
                            ip_record *record) {
    *record = ip_journal_record(&store->journal, made->type);
    record->name = ip_journal_key(store->setup, input);
    record->index = ip_output_key(store->setup, input, output);
    record->output_size = store->kind->append ? 0 : made->output_size;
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

static void add_head(const ip_store *store, const ip_input *input, const result *made, const char *cause,
                     ip_text *heads) {
    static const char zeros[_Alignof(result)];
    const ip_outcome *outcome = &made->outcome;
    ip_text_add_bytes(heads, made, sizeof *made);
    for (int slot = 0; slot < outcome->measurement_count; slot++)
        ip_text_add_bytes(heads, outcome->measurements[slot].words, outcome->word_counts[slot] * sizeof(uint64_t));
    if (cause)
        ip_text_add(heads, cause);
    else if (ip_rows_are_wanted(store->setup) && !ip_store_keeps(store, input) &&
             !ip_lists_outputs(store->setup->options))
        ip_format_details(store->setup->options->recipe.pipeline, outcome, heads);
    ip_text_add_bytes(heads, zeros, 1);
    ip_text_add(heads, outcome->drawn ? outcome->drawn : "");
    ip_text_add_bytes(heads, zeros, sizeof zeros - heads->length % sizeof zeros);
}

// Gives what follows the head. `details` is NULL unless the worker has made them.
static const uint8_t *read_head(const ip_store *store, const ip_input *input, int output, const uint8_t *bytes,
                                ip_record *record, const char **details) {
    const result *made = (const result *)bytes;
    describe_record(store, input, output, made, record);
    const uint64_t *words = (const uint64_t *)(made + 1);
    for (int slot = 0; slot < record->outcome.measurement_count; slot++) {
        record->outcome.measurements[slot].words = words;
        words += record->outcome.word_counts[slot];
    }
    const char *text = (const char *)words, *drawn = strchr(text, '\0') + 1;
    bool good = !ip_record_has_cause(record);
    record->cause = good ? NULL : text;
    record->outcome.drawn = made->outcome.drawn ? drawn : NULL;
    *details = good && *text ? text : NULL;
    return bytes + ip_round_up((size_t)(strchr(drawn, '\0') + 1 - (const char *)bytes), _Alignof(result));
}

// Puts one output into the store, unless it must wait, and adds its head.
static bool take_output(ip_results *results, int worker, const ip_input *input, const ip_work *work, result *made,
                        ip_error *error) {
    const ip_rows *rows = results->rows;
    ip_store *store = rows->store;
    *made = (result){IP_RECORD_WROTE, .input_size = work->input.size};
    const ip_error *problem = work->error.kind ? &work->error : NULL;
    if (!problem) {
        describe_outcome(&store->setup->options->recipe, work, &made->outcome);
        made->output_size = work->output.head.size + work->output.body.size + work->output.tail.size;
    }
    if (!problem && !ip_result_must_wait(rows, input) && store->kind->put) {
        ip_record record;
        describe_record(store, input, work->output_number, made, &record);
        problem =
            store->kind->put(store, worker, input, work->output_number, &work->output, &record, error) ? NULL : error;
        if (problem && problem->kind != IP_ERROR_INPUT)
            return false;
    }
    if (problem) {
        made->type = problem->kind == IP_ERROR_DROPPED ? IP_RECORD_DROPPED : IP_RECORD_FAILED;
        made->duplicate_of = ip_dedupe_listed_original(rows->dedupe, input->path);
        made->output_size = 0;
    }
    add_head(store, input, made, problem ? problem->message : NULL, &results->heads[worker]);
    return !results->heads[worker].failed || ip_fail_memory(error);
}

bool ip_result_pass_on(ip_results *results, int worker, const ip_input *input, const ip_work *work,
                       ip_sequencer *sequencer, size_t number, ip_error *error) {
    ip_rows *rows = results->rows;
    bool waits = ip_result_must_wait(rows, input);
    ip_text *heads = &results->heads[worker];
    ip_text_clear(heads);
    ip_bytes parts[1 + 3 * IP_MAX_OUTPUTS];
    int count = 1;
    ip_fate fate = input->kept ? IP_DONE : IP_DROPPED;
    const ip_work *counted = work;
    for (const ip_work *output = work; output; output = output->next_output) {
        result made;
        if (!take_output(results, worker, input, output, &made, error))
            return false;
        fate = fate == IP_FAILED || made.type == IP_RECORD_DROPPED ? fate : ip_fate_of(made.type);
        counted = output->error.kind ? counted : output;
        if (!waits)
            rows->tally->bytes_written += made.output_size;
        if (made.output_size && (waits || rows->store->kind->append)) {
            parts[count++] = output->output.head;
            parts[count++] = output->output.body;
            parts[count++] = output->output.tail;
        }
    }
    ip_tally_read(rows->tally, counted);
    if (!waits)
        ip_tally_count(rows->tally, fate, 0);
    parts[0] = (ip_bytes){(const uint8_t *)heads->data, heads->length};
    return ip_sequencer_put(sequencer, number, parts, count, error) &&
           (fate != IP_FAILED || !rows->tally->options->fail_fast || ip_fail(error, IP_ERROR_INPUT, "an input failed"));
}

bool ip_result_unpack(const ip_rows *rows, const ip_input *input, const uint8_t *bytes, ip_arena *arena, ip_record *row,
                      ip_part *part, ip_error *error) {
    ip_store *store = rows->store;
    bool listed = ip_lists_outputs(store->setup->options);
    int count = ip_recipe_output_count(&store->setup->options->recipe);
    ip_arena_reset(arena);
    ip_record *outputs = listed ? ip_arena_take(arena, (size_t)count * sizeof *outputs) : row;
    if (!outputs)
        return ip_fail_memory(error);
    *part = (ip_part){input, IP_ROLE_IMAGE, row, .bytes.descriptor = -1};
    for (int i = 0; i < count; i++) {
        if (ip_is_kept(input, i))
            continue;
        part->bytes.size += ((const result *)bytes)->output_size;
        bytes = read_head(store, input, i, bytes, &outputs[i], &part->details);
    }
    part->bytes.memory = bytes;
    if (!ip_result_must_wait(rows, input) && !store->kind->append)
        part->bytes.size = 0;
    if (listed && !ip_gather_outputs(&store->history, store->setup, input, outputs, input->kept, arena, row, error))
        return false;
    if (rows->dedupe->compares && ip_part_is_good(part))
        part->hash = ip_dedupe_hash_of(rows->dedupe, &row->outcome);
    return true;
}
