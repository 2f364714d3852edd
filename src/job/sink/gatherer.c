#include "job/sink/gatherer.h"

#include "core/array.h"
#include "job/sink/rows/outputs.h"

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

bool ip_gatherer_hold(ip_gatherer *gatherer, size_t number, ip_error *error) {
    ip_arena *arena = &gatherer->sample.arena;
    ip_part *part = &gatherer->sample.parts[number];
    ip_record *row = part->row = ip_arena_copy(arena, part->row, sizeof *row);
    bool held = row && ip_record_hold(row, arena) &&
                (!part->details || (part->details = ip_arena_copy_string(arena, part->details)));
    return held ? ip_spool_keep(&gatherer->spool, &part->bytes, error) : ip_fail_memory(error);
}

static bool check_name(const ip_setup *setup, ip_sample_group *sample, size_t place, ip_index *names, ip_error *error) {
    size_t room = ip_output_place(setup, 1, 0);
    char name[PATH_MAX], other[PATH_MAX];
    ip_output_name(setup, sample->parts[place / room].input, (int)(place % room), name);
    for (size_t probe = 0, earlier; ip_index_next(names, ip_hash_name(name), &probe, &earlier);) {
        ip_output_name(setup, sample->parts[earlier / room].input, (int)(earlier % room), other);
        if (strcmp(name, other) == 0)
            return ip_sample_reject(sample, &sample->parts[place / room], IP_RECORD_FAILED,
                                    "another image of its sample gets the same name; --keep-suffix keeps them apart",
                                    error);
    }
    ip_index_add(names, ip_hash_name(name), place);
    return true;
}

// With -f png, a.jpg and a.png of one sample would be two members of one name.
static bool check_names(const ip_setup *setup, ip_sample_group *sample, ip_error *error) {
    size_t images = 0;
    bool renamed = ip_lists_outputs(setup->options);
    for (const ip_part *part = sample->parts; part < sample->parts + sample->count; part++) {
        images += part->role == IP_ROLE_IMAGE;
        renamed = renamed || (part->input->is_picture && part->input->output_format != part->input->own_format);
    }
    if (!renamed || images < 2)
        return true;
    ip_index names;
    size_t room = ip_output_place(setup, 1, 0);
    bool good = ip_index_create(&names, sample->count * room, error);
    for (size_t place = 0; good && !sample->left_out && place < sample->count * room; place++)
        good = sample->parts[place / room].role != IP_ROLE_IMAGE || check_name(setup, sample, place, &names, error);
    ip_index_free(&names);
    return good;
}

// The images of one sample are not compared with each other. One that has outputs from an earlier run stays.
static bool check_duplicates(const ip_dedupe *dedupe, ip_sample_group *sample, ip_error *error) {
    for (ip_part *part = sample->parts; !sample->left_out && part < sample->parts + sample->count; part++) {
        ip_duplicate found;
        if (!part->row || part->input->kept || !ip_dedupe_find(dedupe, part->hash, &found))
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

// IP_ERROR_INPUT fails this output, and with it its input.
static bool put_output(ip_gatherer *gatherer, ip_part *part, int output, const ip_payload *file, ip_error *error) {
    ip_store *store = gatherer->rows->store;
    ip_record *record = ip_part_record(part, output);
    if (!store->kind->put || store->kind->put(store, gatherer->worker, part->input, output, file, record, error)) {
        gatherer->rows->tally->bytes_written += ip_payload_size(file);
        return true;
    }
    if (error->kind != IP_ERROR_INPUT)
        return false;
    if (record == part->row)
        return ip_sample_reject(&gatherer->sample, part, IP_RECORD_FAILED, error->message, error);
    record->type = IP_RECORD_FAILED;
    record->cause = ip_arena_copy_string(&gatherer->sample.arena, error->message);
    return record->cause ? ip_sum_up_outputs(part->row, &gatherer->sample.arena, error) : ip_fail_memory(error);
}

static bool put_and_tell(ip_gatherer *gatherer, ip_part *part, ip_error *error) {
    ip_rows *rows = gatherer->rows;
    for (int output = 0; output < ip_part_output_count(part); output++) {
        ip_item bytes;
        if (!ip_part_bytes(part, output, &bytes))
            continue;
        ip_payload file = ip_payload_of(bytes);
        if (!put_output(gatherer, part, output, &file, error))
            return false;
    }
    if (!check_fail_fast(rows, part, error))
        return false;
    ip_tally_count(rows->tally, ip_fate_of(part->row->type), 0);
    return ip_rows_take(rows, part->input, part->row, part->details, &part->bytes, error) &&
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
    ip_spool_free(&gatherer->spool);
}
