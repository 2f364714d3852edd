#include "job/sink/gatherer.h"

#include "core/array.h"
#include "engine/item.h"

bool ip_fail_fast(ip_rows *rows, const ip_input *input, ip_record *row, ip_error *error) {
    ip_tally_count(rows->tally, IP_FAILED, 0);
    return ip_rows_take(rows, input, row, NULL, NULL, error) && ip_fail(error, IP_ERROR_INPUT, "an input failed");
}

static bool check_fail_fast(ip_rows *rows, const ip_part *part, ip_error *error) {
    return !rows->tally->options->fail_fast || !part->row || part->row->type != IP_RECORD_FAILED ||
           ip_fail_fast(rows, part->input, part->row, error);
}

bool ip_gatherer_add(ip_gatherer *gatherer, const ip_input *origin, ip_part part, ip_error *error) {
    ip_sample_group *sample = &gatherer->sample;
    if (!IP_MAKE_ROOM(sample->parts, sample->count))
        return ip_fail_memory(error);
    if (sample->count == 0)
        sample->origin = origin;
    sample->parts[sample->count++] = part;
    return check_fail_fast(gatherer->rows, &part, error);
}

static bool hold_text(ip_arena *arena, const char **text) {
    return !*text || (*text = ip_arena_copy(arena, *text, strlen(*text) + 1));
}

bool ip_gatherer_hold(ip_gatherer *gatherer, size_t number, ip_error *error) {
    ip_arena *arena = &gatherer->sample.arena;
    ip_part *part = &gatherer->sample.parts[number];
    ip_record *row = part->row = ip_arena_copy(arena, part->row, sizeof *row);
    bool held = row && hold_text(arena, &part->details) && hold_text(arena, &row->cause) &&
                hold_text(arena, &row->outcome.drawn);
    for (int slot = 0; held && slot < row->outcome.measurement_count; slot++) {
        const uint64_t **words = &row->outcome.measurements[slot].words;
        held = (*words = ip_arena_copy(arena, *words, row->outcome.word_counts[slot] * sizeof **words)) != NULL;
    }
    return held ? ip_spool_keep(&gatherer->spool, &part->bytes, error) : ip_fail_memory(error);
}

// With -f png, a.jpg and a.png of one sample would be two members of one name.
static bool check_names(const ip_setup *setup, ip_sample_group *sample, ip_error *error) {
    size_t images = 0;
    bool renamed = false;
    for (size_t i = 0; i < sample->count; i++) {
        images += sample->parts[i].role == IP_ROLE_IMAGE;
        renamed = renamed || sample->parts[i].input->renamed;
    }
    if (!renamed || images < 2)
        return true;
    ip_index names;
    bool good = ip_index_create(&names, sample->count, error);
    for (size_t i = 0; good && !sample->left_out && i < sample->count; i++) {
        char name[PATH_MAX], other[PATH_MAX];
        if (sample->parts[i].role != IP_ROLE_IMAGE)
            continue;
        ip_output_name(setup, sample->parts[i].input, name);
        for (size_t probe = 0, earlier; good && ip_index_next(&names, ip_hash_name(name), &probe, &earlier);) {
            ip_output_name(setup, sample->parts[earlier].input, other);
            good = strcmp(name, other) != 0 ||
                   ip_sample_reject(sample, &sample->parts[i], IP_RECORD_FAILED,
                                    "another image of its sample gets the same name; --keep-suffix keeps them apart",
                                    error);
        }
        ip_index_add(&names, ip_hash_name(name), i);
    }
    ip_index_free(&names);
    return good;
}

// The images of one sample are not compared with each other.
static bool check_duplicates(const ip_dedupe *dedupe, ip_sample_group *sample, ip_error *error) {
    for (ip_part *part = sample->parts; !sample->left_out && part < sample->parts + sample->count; part++) {
        ip_duplicate found;
        if (!part->row || !ip_dedupe_find(dedupe, part->hash, &found))
            continue;
        part->row->duplicate_of = found.original;
        return ip_sample_reject(sample, part, IP_RECORD_DROPPED, found.reason, error);
    }
    return true;
}

static bool judge(const ip_rows *rows, ip_sample_group *sample, ip_error *error) {
    const ip_setup *setup = rows->store->setup;
    if (setup->target != IP_TARGET_FOLDER && !setup->options->dedupe)
        return true;
    for (const ip_part *part = sample->parts; part < sample->parts + sample->count; part++)
        if (!ip_part_is_good(part))
            return ip_sample_leave_out(sample, part, error);
    return check_names(setup, sample, error) &&
           (!rows->dedupe->compares || check_duplicates(rows->dedupe, sample, error));
}

static bool put_and_tell(ip_gatherer *gatherer, ip_part *part, ip_error *error) {
    ip_rows *rows = gatherer->rows;
    ip_store *store = rows->store;
    ip_encoded file = {.body = {part->bytes.memory, part->bytes.size}};
    if (part->bytes.descriptor >= 0) {
        ip_arena_reset(&gatherer->read_back);
        uint8_t *room = ip_arena_take(&gatherer->read_back, part->bytes.size);
        if (!room || !ip_item_read(&part->bytes, room, &file.body, error))
            return !room ? ip_fail_memory(error) : ip_fail(error, IP_ERROR_OUTPUT, "cannot read a temporary file");
    }
    if (ip_part_is_good(part) && store->kind->put &&
        !store->kind->put(store, gatherer->worker, part->input, &file, part->row, error) &&
        (error->kind != IP_ERROR_INPUT ||
         !ip_sample_reject(&gatherer->sample, part, IP_RECORD_FAILED, error->message, error)))
        return false;
    if (!check_fail_fast(rows, part, error))
        return false;
    ip_tally_count(rows->tally, ip_fate_of(part->row->type), part->bytes.size);
    return ip_rows_take(rows, part->input, part->row, part->details, file.body.data, error) &&
           ip_rows_note_member(rows, gatherer->sample.origin, part->input, part->row, error);
}

static bool hand_over(ip_gatherer *gatherer, ip_error *error) {
    ip_rows *rows = gatherer->rows;
    ip_store *store = rows->store;
    ip_sample_group *sample = &gatherer->sample;
    bool kept = ip_store_keeps(store, sample->parts->input);
    if (kept && !store->kind->keep(store, sample, error))
        return false;
    for (ip_part *part = sample->parts; part < sample->parts + sample->count; part++) {
        if (part->row && !(kept ? check_fail_fast(rows, part, error) : put_and_tell(gatherer, part, error)))
            return false;
        if (part->row && ip_part_is_good(part) && rows->dedupe->compares &&
            !ip_dedupe_keep(rows->dedupe, part->hash, part->input->path, error))
            return false;
    }
    return true;
}

bool ip_gatherer_end_sample(ip_gatherer *gatherer, ip_error *error) {
    ip_sample_group *sample = &gatherer->sample;
    bool good = sample->count == 0 || (judge(gatherer->rows, sample, error) && hand_over(gatherer, error));
    sample->count = 0;
    sample->left_out = false;
    ip_arena_reset(&sample->arena);
    ip_spool_clear(&gatherer->spool);
    return good;
}

bool ip_gatherer_end_archive(ip_gatherer *gatherer, const ip_piece *last, ip_error *error) {
    ip_rows *rows = gatherer->rows;
    ip_store *store = rows->store;
    if (!last->failure.kind)
        return !store->kind->end_archive || store->kind->end_archive(store, last, NULL, error);
    if (last->failure.kind != IP_ERROR_INPUT) {
        *error = last->failure;
        return false;
    }
    ip_record row = ip_archive_failure(rows, last->archive, last->failure.message);
    if (rows->tally->options->fail_fast)
        return ip_fail_fast(rows, last->archive, &row, error);
    if (store->kind->end_archive && !store->kind->end_archive(store, last, &row, error))
        return false;
    if (store->kind->keep)
        return true;
    ip_tally_count(rows->tally, IP_FAILED, 0);
    return ip_rows_take(rows, last->archive, &row, NULL, NULL, error);
}

void ip_gatherer_free(ip_gatherer *gatherer) {
    free(gatherer->sample.parts);
    ip_arena_free(&gatherer->sample.arena);
    ip_arena_free(&gatherer->read_back);
    ip_spool_free(&gatherer->spool);
}
