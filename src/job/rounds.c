#include "job/rounds.h"

#include "job/sink/rows/earlier.h"
#include "job/sink/track.h"
#include "job/source/archives.h"
#include "job/source/peek.h"

#include <stdlib.h>

// Tracks take turns in runs of so many tickets, so that all their archives grow at once.
enum { TICKETS_A_TURN = 256 };

typedef struct member_ticket {
    ip_member *member;
    uint32_t track, number;
} member_ticket;

typedef struct job_rounds {
    ip_engine *engine;
    ip_setup *setup;
    ip_results results;
    size_t memory;
    size_t members_so_far, archives_so_far, archives_left;

    // The round in hand.
    ip_track *tracks;
    size_t track_count;
    ip_source files;        // or else
    member_ticket *members; // by ticket
} job_rounds;

static ip_input *input_of(const job_rounds *self, size_t ticket) {
    return self->members ? &self->members[ticket].member->input : ip_input_of(self->tracks->files, ticket);
}

static const char *output_suffix(const ip_setup *setup, const ip_input *input) {
    bool shared = setup->output && setup->target != IP_TARGET_FOLDER;
    const char *dot = strrchr(ip_base_name(shared ? setup->output : input->relative), '.');
    return dot ? dot + 1 : NULL;
}

static void open_ticket(void *user, ip_ticket *ticket) {
    const job_rounds *self = user;
    ip_work *work = &ticket->work;
    const ip_input *input = input_of(self, work->index);
    const ip_member *member = self->members ? self->members[work->index].member : NULL;
    work->named_format = input->format;
    work->output_format = input->output_format;
    work->output_suffix = output_suffix(self->setup, input);
    work->replaces_input = input->action == IP_ACTION_REPLACE_INPUT;
    work->skipped = input->kept;
    work->draw_key = member ? member->draw_key : ip_hash_name(input->relative);
    if (!ip_dedupe_admits(self->results.rows->dedupe, input->path, &work->error))
        return;
    if (member)
        ticket->item = member->item;
    else
        self->files.open(self->files.user, ticket);
}

static void close_ticket(void *user, ip_item *item) {
    const job_rounds *self = user;
    if (!self->members)
        self->files.close(self->files.user, item);
}

static bool deliver(void *user, int worker, const ip_work *work, ip_error *error) {
    job_rounds *self = user;
    member_ticket place = self->members ? self->members[work->index] : (member_ticket){.number = (uint32_t)work->index};
    return ip_result_pass_on(&self->results, worker, input_of(self, work->index), work,
                             &self->tracks[place.track].sequencer, place.number, error);
}

// The first error stands.
static bool run_round(job_rounds *self, size_t count, ip_format usual_format, size_t memory, ip_error *error) {
    bool good = true;
    for (size_t i = 0; good && i < self->track_count; i++)
        good = ip_track_start(&self->tracks[i], &self->results, memory / self->track_count, error);
    if (good) {
        ip_feed feed = {.count = count,
                        .source = {open_ticket, close_ticket, self},
                        .sink = {.deliver = deliver, .user = self},
                        .usual_format = usual_format,
                        .patience = ip_track_patience(self->tracks),
                        .cancelled = self->setup->options->cancelled};
        ip_engine_submit(self->engine, &feed);
        good = ip_engine_wait(self->engine, &feed, error);
        ip_error later;
        for (size_t i = 0; i < self->track_count; i++)
            good = ip_sequencer_drain(&self->tracks[i].sequencer, good ? error : &later) && good;
    }
    for (size_t i = 0; i < self->track_count; i++)
        ip_track_free(&self->tracks[i]);
    ip_binders_clear(&self->results.binders);
    return good;
}

static bool run_files(job_rounds *self, size_t first, size_t end, ip_error *error) {
    ip_file_source source;
    bool good = ip_file_source_open(&source, self->setup->options, &self->setup->inputs, first, end, error);
    ip_track track = {.files = &source, .count = source.count, .in_order = true};
    self->tracks = &track;
    self->track_count = 1;
    self->files = ip_file_source_for_engine(&source);
    good = good && run_round(self, source.count, source.usual_format, self->memory, error);
    self->tracks = NULL;
    ip_file_source_close(&source);
    return good;
}

// Names and counts the members. Gives the number that need work.
static size_t admit(job_rounds *self, ip_piece *piece, size_t by_format[UINT8_MAX + 1]) {
    const ip_job_options *options = self->setup->options;
    ip_tally *tally = self->results.rows->tally;
    ip_passed_over *passed = &tally->summary->passed_over;
    bool writes = self->setup->target == IP_TARGET_FOLDER;
    size_t tickets = 0, problems = 0;
    for (ip_member *member = piece->members; member < piece->members + piece->count; member++) {
        if (ip_member_needs_work(member)) {
            ip_name_member(self->setup, &member->input);
            by_format[member->input.format]++;
            tickets++;
        }
        problems += member->problem != NULL;
        passed->not_images += member->role == IP_ROLE_OTHER && !writes;
        passed->hidden += member->role == IP_ROLE_HIDDEN && (!writes || options->pack || options->unpack);
    }
    passed->special_files += piece->special_files;
    tally->total += tickets + problems;
    self->members_so_far += tickets;
    self->archives_so_far += piece->is_last;
    self->archives_left -= piece->is_last;
    tally->expected = self->archives_so_far ? self->archives_left * self->members_so_far / self->archives_so_far : 0;
    return tickets;
}

// A track's ticket comes after the earlier turns of all tracks, and this turn of those before it.
static void deal_tickets(job_rounds *self) {
    for (size_t number = 0; number < self->track_count; number++) {
        const ip_track *track = &self->tracks[number];
        size_t dealt = 0, ticket = 0;
        for (ip_piece *piece = track->piece; piece != track->end; piece = piece->next) {
            for (ip_member *member = piece->members; member < piece->members + piece->count; member++) {
                if (!ip_member_needs_work(member))
                    continue;
                ticket = dealt % TICKETS_A_TURN ? ticket : 0;
                for (size_t i = 0; dealt % TICKETS_A_TURN == 0 && i < self->track_count; i++)
                    ticket += ip_min_size(self->tracks[i].count, dealt + (i < number ? TICKETS_A_TURN : 0));
                self->members[ticket++] = (member_ticket){member, (uint32_t)number, (uint32_t)dealt++};
            }
        }
    }
}

// One round may be too short to be worth a GPU. A job that has come so far is likely to go as far again.
static void expect_more(job_rounds *self, size_t count) {
    const ip_job_options *options = self->setup->options;
    if (options->device.mode != IP_DEVICE_AUTO || count == 0)
        return;
    ip_arena arena = {0};
    ip_header header;
    if (ip_peek_header(input_of(self, count / 2), &options->recipe, IP_USUAL_HEAD_BYTES, &arena, &header))
        ip_engine_expect(self->engine, ip_max_size(self->members_so_far, count + self->results.rows->tally->expected),
                         &header);
    ip_arena_free(&arena);
}

static bool run_pieces(job_rounds *self, ip_piece *pieces, bool in_order, ip_error *error) {
    size_t most_tracks = 1, count = 0, by_format[UINT8_MAX + 1] = {0};
    for (const ip_piece *piece = pieces; !in_order && piece->next; piece = piece->next)
        most_tracks += piece->next->archive != piece->archive;
    ip_track *track = self->tracks = calloc(most_tracks, sizeof *track);
    if (!track)
        return ip_fail_memory(error);
    self->track_count = most_tracks;
    *track = (ip_track){.piece = pieces, .in_order = in_order};
    for (ip_piece *piece = pieces; piece; piece = piece->next) {
        if (!in_order && piece->archive != track->piece->archive) {
            track->end = piece;
            (++track)->piece = piece;
        }
        size_t tickets = admit(self, piece, by_format);
        track->count += tickets;
        count += tickets;
    }
    bool good = (self->members = calloc(count + 1, sizeof *self->members)) || ip_fail_memory(error);
    if (good) {
        deal_tickets(self);
        expect_more(self, count);
        good = run_round(self, count, ip_usual_format(by_format, count), self->memory / 2, error);
    }
    free(self->members);
    free(self->tracks);
    self->members = NULL;
    self->tracks = NULL;
    return good;
}

static bool run_archives(job_rounds *self, size_t first, size_t end, ip_error *error) {
    ip_rows *rows = self->results.rows;
    const ip_job_options *options = self->setup->options;
    const ip_store_kind *kind = rows->store->kind;
    bool in_order = !kind->keep || kind->packs || rows->dedupe->compares || options->fail_fast;
    ip_reading reading = {options, &self->setup->inputs, .spill_folder = ip_store_spill_folder(rows->store)};
    ip_archives *archives =
        ip_archives_open(reading, first, end, rows->tally->summary->threads, self->memory / 2, error);
    if (!archives)
        return false;
    bool good = true;
    for (ip_piece *pieces; good && (pieces = ip_archives_take(archives, in_order, error)); ip_pieces_free(pieces))
        good = ip_check_cancelled(options, error) && run_pieces(self, pieces, in_order, error) &&
               ip_rows_catch_up(rows, ip_archives_reached(archives), error);
    ip_archives_close(archives);
    return good && !error->kind;
}

static bool run_all(job_rounds *self, ip_error *error) {
    const ip_inputs *inputs = &self->setup->inputs;
    for (size_t i = 0; i < inputs->count; i++)
        self->archives_left += inputs->items[i].archive && inputs->items[i].action != IP_ACTION_RESUMED;
    for (size_t first = 0, end; first < inputs->count; first = end) {
        end = first + 1;
        if (inputs->items[first].action == IP_ACTION_RESUMED)
            continue;
        bool archives = inputs->items[first].archive;
        while (end < inputs->count &&
               (inputs->items[end].action == IP_ACTION_RESUMED || (inputs->items[end].archive != 0) == archives))
            end++;
        if (!(archives ? run_archives : run_files)(self, first, end, error))
            return false;
    }
    return true;
}

bool ip_run_rounds(ip_engine *engine, ip_rows *rows, size_t memory, ip_error *error) {
    ip_store *store = rows->store;
    job_rounds self = {engine, store->setup, .memory = memory};
    bool good = ip_results_open(&self.results, rows, ip_engine_most_workers(engine), memory, error) &&
                run_all(&self, error) && ip_rows_catch_up(rows, store->setup->inputs.count, error) &&
                (!store->kind->end_inputs || store->kind->end_inputs(store, error));
    ip_results_close(&self.results);
    return good;
}
