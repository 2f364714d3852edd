#include "job/sink/result.h"

#include "job/journal/line.h"
#include "job/sink/rows/outputs.h"

#include <stdlib.h>

// One for each output that was tried, followed by the measurements' words, the cause or the row's details, the
// drawn stages, and a line as in the journal for its pages. After the last come the bytes that are yet to be written.
typedef struct result {
    ip_record_type type;
    ip_outcome outcome;
    uint64_t input_size, output_size;
    int page;
    const char *duplicate_of;
    ip_binder *binder; // of the first, if those bytes lie in that binder's `file` instead
    int file;
} result;

bool ip_results_open(ip_results *results, ip_rows *rows, int workers, size_t memory, ip_error *error) {
    ip_store *store = rows->store;
    // About as many inputs are in work as there are workers.
    size_t at_once = store->setup->inputs.several ? (size_t)workers : 1;
    *results = (ip_results){rows, calloc((size_t)workers, sizeof(ip_text)),
                            .binders = {&store->setup->options->recipe, memory / at_once, ip_store_spill_folder(store),
                                        PTHREAD_MUTEX_INITIALIZER}};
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
    record->page = made->page;
}

static void describe_outcome(const ip_recipe *recipe, const ip_work *work, ip_outcome *outcome) {
    const ip_pipeline *pipeline = recipe->pipeline;
    outcome->shape = work->shape;
    outcome->notes = work->header.notes;
    outcome->ran = work->ran;
    outcome->measurement_count = pipeline->report_count;
    for (int slot = 0; slot < pipeline->report_count; slot++) {
        outcome->measurements[slot] = work->measurements[slot];
        outcome->word_counts[slot] =
            ip_reported_operation(pipeline->reports[slot]->stage->reporter, work->measurements[slot])
                ->measurement_words;
    }
    outcome->source = (ip_origin){ip_format_name(work->header.format), work->upright_width, work->upright_height,
                                  recipe->keep_orientation ? 1 : ip_clamp(work->header.metadata.orientation, 1, 8)};
    outcome->geometry = work->geometry;
    outcome->drawn = work->drawn;
}

static void add_head(const ip_store *store, const ip_input *input, const result *made, const ip_record *record,
                     ip_text *heads) {
    static const char zeros[_Alignof(result)];
    const ip_outcome *outcome = &made->outcome;
    ip_text_add_bytes(heads, made, sizeof *made);
    for (int slot = 0; slot < outcome->measurement_count; slot++)
        ip_text_add_bytes(heads, outcome->measurements[slot].words, outcome->word_counts[slot] * sizeof(uint64_t));
    if (record->cause)
        ip_text_add(heads, record->cause);
    else if (ip_rows_are_wanted(store->setup) && !ip_store_keeps(store, input) &&
             !ip_lists_outputs(store->setup->options) && !record->page_count)
        ip_format_details(store->setup->options->recipe.pipeline, outcome, heads);
    ip_text_add_bytes(heads, zeros, 1);
    ip_text_add(heads, outcome->drawn ? outcome->drawn : "");
    ip_text_add_bytes(heads, zeros, 1);
    if (record->page_count)
        ip_record_format(record, heads);
    ip_text_add_bytes(heads, zeros, sizeof zeros - heads->length % sizeof zeros);
}

static void take_pages_of(const ip_record *other, ip_record *record) {
    record->pages = other->pages;
    record->page_count = other->page_count;
    record->numbered = other->numbered;
}

// Gives what follows the head, or NULL. `details` is NULL unless the worker has made them.
static const uint8_t *read_head(const ip_store *store, const ip_input *input, int output, const uint8_t *bytes,
                                ip_arena *arena, ip_record *record, const char **details, ip_error *error) {
    const result *made = (const result *)bytes;
    describe_record(store, input, output, made, record);
    const uint64_t *words = (const uint64_t *)(made + 1);
    for (int slot = 0; slot < record->outcome.measurement_count; slot++) {
        record->outcome.measurements[slot].words = words;
        words += record->outcome.word_counts[slot];
    }
    const char *text = (const char *)words, *drawn = strchr(text, '\0') + 1, *line = strchr(drawn, '\0') + 1;
    bool good = !ip_record_has_cause(record);
    record->cause = good ? NULL : text;
    record->outcome.drawn = made->outcome.drawn ? drawn : NULL;
    *details = good && *text ? text : NULL;
    if (*line) {
        ip_record whole;
        if (!ip_record_parse(line, strlen(line) - 1, arena, &whole, error))
            return NULL;
        take_pages_of(&whole, record);
    }
    return bytes + ip_round_up((size_t)(strchr(line, '\0') + 1 - (const char *)bytes), _Alignof(result));
}

static void describe_product(const ip_recipe *recipe, const ip_work *work, ip_product *product) {
    ip_error_kind problem = work->error.kind;
    *product =
        (ip_product){work->output_number, {IP_RECORD_WROTE, .input_size = work->input.size, .page = work->page.number}};
    if (problem) {
        product->record.type = problem == IP_ERROR_DROPPED ? IP_RECORD_DROPPED : IP_RECORD_FAILED;
        product->record.cause = work->error.message;
        return;
    }
    describe_outcome(recipe, work, &product->record.outcome);
    product->bytes.memory = work->output;
    product->record.output_size = ip_encoded_size(&work->output);
}

// Puts one output into the store, unless it must wait, and adds its head.
static bool take_output(ip_results *results, int worker, const ip_input *input, ip_product *product, ip_error *error) {
    const ip_rows *rows = results->rows;
    ip_store *store = rows->store;
    ip_record *own = &product->record;
    result made = {own->type, own->outcome, own->input_size, own->output_size, own->page};
    if (!own->cause && !ip_result_must_wait(rows, input) && store->kind->put) {
        ip_record record;
        describe_record(store, input, product->output, &made, &record);
        take_pages_of(own, &record);
        if (!store->kind->put(store, worker, input, product->output, &product->bytes, &record, error)) {
            if (error->kind != IP_ERROR_INPUT)
                return false;
            *product = (ip_product){product->output, {made.type = IP_RECORD_FAILED, .cause = error->message}};
            made.output_size = 0;
        }
    }
    made.duplicate_of = own->cause ? ip_dedupe_prior_original(rows->dedupe, input->path) : NULL;
    add_head(store, input, &made, own, &results->heads[worker]);
    return !results->heads[worker].failed || ip_fail_memory(error);
}

// Where the bytes that are yet to be written lie in a temporary file, they stay there, and the result takes the binder.
static bool leave_in_file(const ip_product *products, int count, ip_binder **binder, result *first, ip_error *error) {
    bool spilled = false;
    for (int i = 0; i < count; i++)
        spilled |= products[i].bytes.range.size > 0;
    ip_payload all;
    if (!spilled || !ip_binder_gather(*binder, products, count, &all, error))
        return !spilled;
    first->binder = *binder;
    first->file = all.range.descriptor;
    *binder = NULL;
    return true;
}

static bool pass_on(ip_results *results, int worker, const ip_input *input, ip_product *products, int count,
                    ip_binder **binder, ip_sequencer *sequencer, size_t number, ip_error *error) {
    ip_rows *rows = results->rows;
    bool waits = ip_result_must_wait(rows, input), has_bytes = waits || rows->store->kind->append;
    ip_text *heads = &results->heads[worker];
    ip_text_clear(heads);
    ip_fate fate = input->kept ? IP_DONE : IP_DROPPED;
    for (ip_product *product = products; product < products + count; product++) {
        if (!take_output(results, worker, input, product, error))
            return false;
        ip_record_type type = product->record.type;
        fate = fate == IP_FAILED || type == IP_RECORD_DROPPED ? fate : ip_fate_of(type);
        if (!waits)
            rows->tally->bytes_written += product->record.output_size;
    }
    if (!waits)
        ip_tally_count(rows->tally, fate, 0);
    result *first = (result *)heads->data;
    if (has_bytes && !leave_in_file(products, count, binder, first, error))
        return false;
    ip_bytes parts[1 + 3 * IP_MAX_OUTPUTS], *next = parts;
    *next++ = (ip_bytes){(const uint8_t *)heads->data, heads->length};
    for (int i = 0; has_bytes && !first->binder && i < count; i++) {
        *next++ = products[i].bytes.memory.head;
        *next++ = products[i].bytes.memory.body;
        *next++ = products[i].bytes.memory.tail;
    }
    return ip_sequencer_put(sequencer, number, parts, (int)(next - parts), error) &&
           (fate != IP_FAILED || !rows->tally->options->fail_fast || ip_fail(error, IP_ERROR_INPUT, "an input failed"));
}

bool ip_result_pass_on(ip_results *results, int worker, const ip_input *input, const ip_work *work,
                       ip_sequencer *sequencer, size_t number, ip_error *error) {
    ip_product products[IP_MAX_OUTPUTS];
    int count = 0;
    const ip_work *counted = work, *output = work;
    do {
        describe_product(results->binders.recipe, output, &products[count++]);
        counted = output->error.kind ? counted : output;
    } while ((output = output->next_output));
    ip_tally_read(results->rows->tally, counted);
    ip_binder *binder = NULL;
    bool binds = work->page.total > 1;
    bool good =
        (!binds || ip_bind_page(&results->binders, work, products, count, &binder, error)) &&
        ((binds && !binder) || pass_on(results, worker, input, products, count, &binder, sequencer, number, error));
    ip_binder_close(binder);
    return good;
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
    const result *first = (const result *)bytes;
    *part = (ip_part){input, IP_ROLE_IMAGE, row, .bytes.descriptor = first->binder ? first->file : -1};
    for (int i = 0; i < count; i++) {
        if (ip_is_kept(input, i))
            continue;
        part->bytes.size += ((const result *)bytes)->output_size;
        if (!(bytes = read_head(store, input, i, bytes, arena, &outputs[i], &part->details, error)))
            return false;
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

void ip_result_release(const uint8_t *bytes) {
    ip_binder_close(((const result *)bytes)->binder);
}
