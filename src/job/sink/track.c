#include "job/sink/track.h"

#include "job/sink/rows/earlier.h"
#include "job/source/archive/names.h"

// Rows alone need no more than this.
enum { MOST_WAITING_ROW_BYTES = 64 << 20 };

enum { WORTH_A_THREAD = 8 }; // results

static bool catch_up(const ip_track *track, const ip_input *end, ip_error *error) {
    ip_rows *rows = track->gatherer.rows;
    return !track->in_order || ip_rows_catch_up(rows, (size_t)(end - rows->store->setup->inputs.items), error);
}

static bool add_without_work(ip_track *track, const ip_member *member, ip_error *error) {
    ip_gatherer *gatherer = &track->gatherer;
    ip_part part = {&member->input, member->role, .bytes = member->item};
    if (member->problem) {
        if (!(part.row = ip_arena_take(&gatherer->sample.arena, sizeof *part.row)))
            return ip_fail_memory(error);
        *part.row = ip_journal_record(&gatherer->rows->store->journal, IP_RECORD_FAILED);
        part.row->cause = member->problem;
        part.bytes = (ip_item){.descriptor = -1};
    }
    return ip_gatherer_add(gatherer, track->piece->archive, part, error);
}

// Goes on up to the next member that awaits a result. If that is of the sample in hand, its part `borrowed` is held.
static bool advance(ip_track *track, size_t borrowed, ip_error *error) {
    ip_gatherer *gatherer = &track->gatherer;
    for (; track->piece != track->end; track->piece = track->piece->next, track->member = 0) {
        const ip_piece *piece = track->piece;
        if (!catch_up(track, piece->archive, error))
            return false;
        for (; track->member < piece->count; track->member++) {
            const ip_member *member = &piece->members[track->member];
            if (member->starts_sample) {
                borrowed = SIZE_MAX;
                if (!ip_gatherer_end_sample(gatherer, error))
                    return false;
            }
            if (ip_member_needs_work(member))
                return borrowed == SIZE_MAX || ip_gatherer_hold(gatherer, borrowed, error);
            if (!add_without_work(track, member, error))
                return false;
        }
        borrowed = SIZE_MAX;
        if (!ip_gatherer_end_sample(gatherer, error) ||
            (piece->is_last && !ip_gatherer_end_archive(gatherer, piece, error)))
            return false;
    }
    return true;
}

static bool take_member(ip_track *track, const uint8_t *bytes, ip_error *error) {
    ip_gatherer *gatherer = &track->gatherer;
    ip_record row;
    ip_part part;
    const ip_input *member = &track->piece->members[track->member++].input;
    return ip_result_unpack(gatherer->rows, member, bytes, &track->unpacked, &row, &part, error) &&
           ip_gatherer_add(gatherer, track->piece->archive, part, error) &&
           advance(track, gatherer->sample.count - 1, error);
}

// Files are samples of their own, except in a tar.
static bool gather_file(ip_track *track, size_t number, ip_part part, ip_error *error) {
    ip_gatherer *gatherer = &track->gatherer;
    bool goes_on = gatherer->rows->store->kind->packs && number + 1 < track->count &&
                   ip_same_sample(part.input->relative, ip_input_of(track->files, number + 1)->relative);
    return ip_gatherer_add(gatherer, part.input, part, error) &&
           (goes_on ? ip_gatherer_hold(gatherer, gatherer->sample.count - 1, error)
                    : ip_gatherer_end_sample(gatherer, error));
}

static bool take_file(ip_track *track, size_t number, const uint8_t *bytes, ip_error *error) {
    ip_rows *rows = track->gatherer.rows;
    ip_record row;
    ip_part part;
    if (!ip_result_unpack(rows, ip_input_of(track->files, number), bytes, &track->unpacked, &row, &part, error) ||
        !catch_up(track, part.input, error))
        return false;
    return ip_result_must_wait(rows, part.input)
               ? gather_file(track, number, part, error)
               : ip_rows_take(rows, part.input, &row, part.details, &part.bytes, error);
}

// The member that so many results lie before, from the one in hand.
static const ip_input *member_after(const ip_track *track, size_t results) {
    size_t i = track->member;
    for (const ip_piece *piece = track->piece;; piece = piece->next, i = 0)
        for (; i < piece->count; i++)
            if (ip_member_needs_work(&piece->members[i]) && results-- == 0)
                return &piece->members[i].input;
}

// After a stop, what is written in order ends at the first gap: filling one later would mean copying a whole file. The
// failure that stopped the job is still told.
static bool take_past_gap(ip_track *track, size_t number, const uint8_t *bytes, ip_error *error) {
    ip_rows *rows = track->gatherer.rows;
    ip_record row;
    ip_part part;
    const ip_input *input =
        track->files ? ip_input_of(track->files, number) : member_after(track, number - track->next_number);
    if (!ip_result_unpack(rows, input, bytes, &track->unpacked, &row, &part, error))
        return false;
    if (!ip_result_must_wait(rows, part.input)) {
        rows->tally->counts[IP_DONE] -= ip_part_is_good(&part);
        return ip_part_is_good(&part) || ip_rows_take(rows, part.input, &row, NULL, NULL, error);
    }
    if (row.type != IP_RECORD_FAILED || !rows->tally->options->fail_fast)
        return true;
    return ip_fail_fast(rows, input, &row, error);
}

static bool writes_in_order(const ip_track *track) {
    const ip_rows *rows = track->gatherer.rows;
    return !track->files || rows->store->kind->append || rows->store->kind->packs || rows->dedupe->compares;
}

static bool take_result(ip_track *track, size_t number, const uint8_t *bytes, ip_error *error) {
    if (number != track->next_number && writes_in_order(track))
        return take_past_gap(track, number, bytes, error);
    track->next_number = number + 1;
    return track->files ? take_file(track, number, bytes, error) : take_member(track, bytes, error);
}

static bool take(void *track, size_t number, const uint8_t *bytes, ip_error *error) {
    bool taken = take_result(track, number, bytes, error);
    ip_result_release(bytes);
    return taken;
}

size_t ip_track_patience(const ip_track *track) {
    enum { WITH_ROWS_WAITING = 65536, WITH_OUTPUTS_WAITING = 2048 };
    return writes_in_order(track) ? WITH_OUTPUTS_WAITING : WITH_ROWS_WAITING;
}

bool ip_track_start(ip_track *track, const ip_results *results, size_t memory, ip_error *error) {
    const char *spill_folder = ip_store_spill_folder(results->rows->store);
    track->gatherer = (ip_gatherer){results->rows, results->workers, {memory / 2, {spill_folder}}};
    bool writes_files = writes_in_order(track) && results->rows->store->kind->keep;
    track->sequencer =
        (ip_sequencer){.count = track->count,
                       .budget = writes_in_order(track) ? memory : ip_min_size(memory, MOST_WAITING_ROW_BYTES),
                       .spill.folder = spill_folder,
                       .consume = take,
                       .user = track,
                       .wants_thread = writes_files && track->count >= WORTH_A_THREAD};
    return ip_sequencer_start(&track->sequencer, error) && advance(track, SIZE_MAX, error);
}

void ip_track_free(ip_track *track) {
    ip_sequencer_free(&track->sequencer);
    ip_gatherer_free(&track->gatherer);
    ip_arena_free(&track->unpacked);
}
