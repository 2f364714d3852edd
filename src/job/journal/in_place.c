#include "job/journal/in_place.h"

#include "job/journal/ledger.h"
#include "os/digest.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct review {
    ip_setup *setup;
    ip_journal *journal;
    ip_history *history;
    ip_ledger ledger;
    bool job_is_known;  // a run had these settings
    bool job_is_own;    // and wrote to this output
    bool some_run_open; // in place, and without an end
    bool shards_open;   // a job in place here has shards that did not end
} review;

// An input as it is on disk. Its digest is computed at most once, and only when needed.
typedef struct found_file {
    ip_input *input;
    struct stat status;
    uint64_t name;
    bool digested;
    uint64_t digest;
} found_file;

static const ip_past_run *run_of(const review *state, const ip_ledger_entry *entry) {
    return &state->ledger.reader->runs[entry->run];
}

static bool digest(found_file *file) {
    return file->digested || (file->digested = ip_digest_file(AT_FDCWD, file->input->path, &file->digest));
}

static bool has_content(found_file *file, uint64_t size, uint64_t expected) {
    return (uint64_t)file->status.st_size == size && digest(file) && file->digest == expected;
}

static bool is_still_there(review *state, const ip_ledger_entry *entry) {
    ip_journal_reader *reader = state->ledger.reader;
    ip_record record;
    ip_error ignored;
    char path[PATH_MAX];
    struct stat status;
    return entry->seen ||
           (ip_reader_fetch(reader, entry->place, &record, &ignored) &&
            snprintf(path, sizeof path, "%s/%s", reader->journals[entry->place.file].root, record.name) < PATH_MAX &&
            stat(path, &status) == 0 && status.st_ino == entry->inode && ip_modified_at(&status) == entry->modified);
}

// With --keep-time a replacement has an old date, and only the time of the file's last change tells.
static bool is_older(const found_file *file, const ip_ledger_entry *entry) {
    return ip_modified_at(&file->status) < entry->modified ||
           (entry->modified < entry->time && ip_changed_at(&file->status) < entry->time);
}

// The record of the run that made this file, or NULL. An original may happen to equal another file's replacement, as a
// white mask does an inverted black one. It is then older than that one, or has a record of its own.
static const ip_ledger_entry *maker_of(review *state, found_file *file) {
    const ip_ledger *ledger = &state->ledger;
    const ip_ledger_entry *maker = ip_ledger_by_file(ledger, &file->status, false);
    const ip_ledger_entry *named = ip_ledger_by_name(ledger, file->name, false);
    if (maker || (named && has_content(file, named->size, named->digest)))
        return maker ? maker : named;
    uint64_t size = (uint64_t)file->status.st_size;
    if (!ip_ledger_has_size(ledger, size) || !digest(file))
        return NULL;
    if (named && has_content(file, named->input_size, named->input_digest))
        return ip_ledger_by_digest(ledger, size, file->digest, named->time);
    maker = ip_ledger_by_digest(ledger, size, file->digest, UINT64_MAX);
    return maker && is_older(file, maker) && is_still_there(state, maker) ? NULL : maker;
}

// Other jobs may have worked on a replacement since.
static const ip_ledger_entry *trace_to_this_job(const review *state, const ip_ledger_entry *entry) {
    while (entry && !run_of(state, entry)->agrees)
        entry = entry->type == IP_RECORD_IN_PLACE
                    ? ip_ledger_by_digest(&state->ledger, entry->input_size, entry->input_digest, entry->time)
                    : NULL;
    return entry;
}

// When a new job with these settings last took this file for an original, or 0.
static uint64_t taken_anew_at(const review *state, const found_file *file) {
    const ip_ledger_entry *mark = ip_ledger_by_file(&state->ledger, &file->status, true);
    mark = mark ? mark : ip_ledger_by_name(&state->ledger, file->name, true);
    return mark && mark->size == (uint64_t)file->status.st_size ? mark->time : 0;
}

static void describe_file(const review *state, const found_file *file, ip_record *record) {
    record->time = state->journal->time;
    record->settings_id = state->journal->settings_id;
    record->name = ip_journal_key(state->setup, file->input);
    record->output_size = (uint64_t)file->status.st_size;
    record->output_inode = file->status.st_ino;
    record->output_modified = ip_modified_at(&file->status);
}

// A run that ends takes over the replacements of those that did not, which then stand in no new job's way.
static bool take_over(review *state, const found_file *file, ip_error *error) {
    ip_record record;
    if (!ip_history_fetch(state->history, file->input, 0, &record, error))
        return false;
    describe_file(state, file, &record);
    ip_journal_add(&state->journal->closing, &record);
    return true;
}

// For a file that no replacement explains. It may be another input's output, or an edited replacement.
static bool judge_by_name(review *state, found_file *file, uint64_t anew_at, ip_error *error) {
    ip_input *input = file->input;
    ip_record record = {.type = IP_RECORD_START};
    if (input->record && !ip_history_fetch(state->history, input, 0, &record, error))
        return false;
    const ip_ledger_entry *named = ip_ledger_by_name(&state->ledger, file->name, false);
    const ip_ledger_entry *ours = trace_to_this_job(state, named);
    if (record.type == IP_RECORD_WROTE && record.time >= anew_at)
        input->action = record.output_size == (uint64_t)file->status.st_size ? IP_ACTION_RESUMED : IP_ACTION_IN_DOUBT;
    else if (ours && ours->time >= anew_at && !named->seen && !has_content(file, ours->input_size, ours->input_digest))
        input->action = IP_ACTION_IN_DOUBT;
    return true;
}

static bool resume_file(review *state, found_file *file, ip_error *error) {
    const ip_ledger_entry *maker = maker_of(state, file), *ours = trace_to_this_job(state, maker);
    uint64_t anew_at = taken_anew_at(state, file);
    if (ours && ours->time >= anew_at) {
        file->input->action = IP_ACTION_RESUMED;
        return ip_history_assign(state->history, file->input, ours->place, error) &&
               (ours != maker || ours->type != IP_RECORD_IN_PLACE || run_of(state, ours)->ended ||
                take_over(state, file, error));
    }
    if (!maker)
        return judge_by_name(state, file, anew_at, error);
    const ip_past_run *run = run_of(state, maker);
    bool slip = !run->ended || (!state->job_is_own && ip_ledger_is_own(&state->ledger, state->setup, run));
    return ours || maker->type != IP_RECORD_IN_PLACE || !slip || ip_refuse_settings(state->ledger.reader, run, error);
}

static bool start_file_anew(review *state, found_file *file, ip_error *error) {
    const ip_ledger_entry *maker = state->some_run_open ? maker_of(state, file) : NULL;
    if (maker && maker->type == IP_RECORD_IN_PLACE && (!run_of(state, maker)->ended || state->shards_open)) {
        const char *root = state->ledger.reader->journals[maker->place.file].root;
        return ip_fail(error, IP_ERROR_USAGE,
                       "a job in place was interrupted or is still at work, and starting anew would process %s twice; "
                       "finish that job with --resume, or delete %s/" IP_STATE_FOLDER,
                       ip_shown(file->input->path).text, ip_shown(root).text);
    }
    if (state->job_is_known) {
        ip_record original = {.type = IP_RECORD_ORIGINAL};
        describe_file(state, file, &original);
        ip_journal_add(&state->journal->opening, &original);
    }
    return true;
}

static const ip_state_file *file_of(const review *state, const ip_past_run *run) {
    return &state->ledger.reader->journals[run->start.file].file;
}

// When the latest division of the job into shards began, of which all have ended. `last` has a run for each journal.
static uint64_t settled_at(const review *state, const ip_past_run *const *last, size_t count) {
    uint64_t settled = 0;
    for (size_t i = 0; i < count; i++) {
        int shards = file_of(state, last[i])->shard_count, ended = 0;
        uint64_t began = UINT64_MAX;
        for (size_t j = 0; file_of(state, last[i])->shard_index == 0 && j < count; j++) {
            if (file_of(state, last[j])->shard_count == shards && last[j]->ended) {
                ended++;
                began = last[j]->time < began ? last[j]->time : began;
            }
        }
        settled = ended && ended == shards && began > settled ? began : settled;
    }
    return settled;
}

// A shard that has ended must not start anew while the job as a whole has not. A fellow shard that began after this
// one's last end is taken to be of the new job.
static bool has_open_shards(const review *state, const ip_past_run *const *last, size_t count) {
    uint64_t settled = settled_at(state, last, count), own_end = 0;
    for (size_t i = 0; i < count; i++)
        if (ip_is_own_state(state->journal, file_of(state, last[i])))
            own_end = last[i]->ended;
    for (size_t i = 0; i < count; i++) {
        const ip_state_file *file = file_of(state, last[i]);
        bool fellow = file->shard_count == state->setup->shard.count && !ip_is_own_state(state->journal, file);
        if (!last[i]->ended && last[i]->time > settled && file->shard_count > 1 && (!fellow || last[i]->time < own_end))
            return true;
    }
    return false;
}

static bool look_at_runs(review *state, ip_error *error) {
    const ip_journal_reader *reader = state->ledger.reader;
    const ip_past_run **last = calloc(reader->journal_count + 1, sizeof(ip_past_run *));
    if (!last)
        return ip_fail_memory(error);
    size_t count = 0;
    for (size_t i = state->ledger.first_run; i < reader->run_count; i++) {
        const ip_past_run *run = &reader->runs[i];
        bool own = ip_ledger_is_own(&state->ledger, state->setup, run), in_place = run->flags & IP_RUN_IN_PLACE;
        state->job_is_known = state->job_is_known || run->agrees;
        state->job_is_own = state->job_is_own || (run->agrees && own);
        state->some_run_open = state->some_run_open || (in_place && !run->ended);
        // A shard without a file in place still counts towards its division.
        if (own && (in_place || (run->ended && file_of(state, run)->shard_count > 1))) {
            count -= count > 0 && last[count - 1]->start.file == run->start.file;
            last[count++] = run;
        }
    }
    state->shards_open = has_open_shards(state, last, count);
    free((void *)last);
    return true;
}

typedef bool file_step(review *state, found_file *file, ip_error *error);

// A file that is gone fails when it is opened.
static bool for_each_file(review *state, file_step *step, ip_error *error) {
    ip_inputs *inputs = &state->setup->inputs;
    for (ip_input *input = inputs->items; input < inputs->items + inputs->count; input++) {
        found_file file = {.input = input};
        if (input->action != IP_ACTION_REPLACE_INPUT || stat(input->path, &file.status) != 0)
            continue;
        char name[PATH_MAX];
        ip_output_name(state->setup, input, 0, name);
        file.name = state->ledger.reader ? ip_ledger_name(&state->ledger, name) : 0;
        if (!ip_check_cancelled(state->setup->options, error) || !step(state, &file, error))
            return false;
    }
    return true;
}

// Before the journals are read. Whatever another job replaces after this is no longer the file that was judged.
static bool note_date(review *state, found_file *file, ip_error *error) {
    (void)state, (void)error;
    file->input->modified = ip_modified_at(&file->status);
    return true;
}

static bool note_seen(review *state, found_file *file, ip_error *error) {
    (void)error;
    ip_ledger_entry *entry = ip_ledger_by_file(&state->ledger, &file->status, false);
    if (entry)
        entry->seen = true;
    return true;
}

bool ip_settle_in_place(ip_setup *setup, ip_journal *journal, ip_history *history, ip_error *error) {
    review state = {.setup = setup, .journal = journal, .history = history};
    bool good = for_each_file(&state, note_date, error) &&
                ip_ledger_read(&state.ledger, &history->reader, setup, error) && look_at_runs(&state, error);
    if (good && history->reader.run_count > 0)
        good = for_each_file(&state, note_seen, error) &&
               for_each_file(&state, setup->options->resume ? resume_file : start_file_anew, error);
    ip_ledger_free(&state.ledger);
    return good;
}
