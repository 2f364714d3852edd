#include "job/journal/history.h"

#include "job/setup/settings.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// How one journal's last run stands.
typedef struct last_run {
    uint64_t time;  // 0 when there was none
    uint64_t ended; // 0 when it did not
    bool agrees, in_place;
} last_run;

typedef struct scan {
    ip_history *history;
    const ip_journal *journal;
    ip_setup *setup;
    ip_index keys;
    last_run *runs; // by state file
    size_t latest;  // the file with the latest start
    char latest_settings[IP_MESSAGE_SIZE / 2];
    uint64_t agreeing_id; // this run's settings as another release spelled them
} scan;

static void note_start(scan *state, size_t file, const ip_record *record) {
    last_run *run = &state->runs[file];
    run->agrees = ip_settings_agree(record->name, state->journal->settings.data);
    run->time = record->time;
    if (run->agrees)
        state->agreeing_id = record->settings_id;
    if (run->time >= state->runs[state->latest].time) {
        state->latest = file;
        snprintf(state->latest_settings, sizeof state->latest_settings, "%s", record->name);
    }
}

static void note_output(scan *state, const ip_record *record, ip_history_entry entry) {
    entry.time = record->time;
    entry.index = record->index;
    entry.usable = record->settings_id == state->journal->settings_id || record->settings_id == state->agreeing_id;
    uint64_t hash = ip_hash_name(record->name);
    for (size_t probe = 0, number; ip_index_next(&state->keys, hash, &probe, &number);) {
        ip_history_entry *known = &state->history->entries[number];
        if (strcmp(ip_journal_key(state->setup, &state->setup->inputs.items[number]), record->name) == 0 &&
            (entry.time >= known->time || entry.file == known->file))
            *known = entry;
    }
}

static void note_stack(scan *state, const ip_record *record) {
    ip_history *history = state->history;
    for (size_t i = 0; record->type == IP_RECORD_CUT && i < state->setup->inputs.count; i++)
        if (history->entries[i].index >= record->index)
            history->entries[i].usable = false;
    if (record->type == IP_RECORD_STACKED)
        history->stack_is_whole = false;
    if (record->type == IP_RECORD_END) {
        history->stack_is_whole = true;
        history->stack_size = record->output_size;
        history->stack_modified = record->output_modified;
    }
}

static void note(scan *state, const ip_record *record, ip_history_entry place) {
    bool own = ip_is_own_state(state->journal, &state->journal->found[place.file]);
    bool stack = state->setup->target == IP_TARGET_STACK;
    last_run *run = &state->runs[place.file];
    run->ended = record->type == IP_RECORD_END ? record->output_modified : 0;
    run->in_place = run->in_place || record->type == IP_RECORD_IN_PLACE;
    if (record->type == IP_RECORD_START)
        note_start(state, place.file, record);
    if (stack && own)
        note_stack(state, record);
    // A fresh shard needs its fellows' records only to recognise their outputs among its inputs.
    bool fellow = !own && state->journal->found[place.file].shard_count == state->setup->shard.count;
    bool wanted = state->setup->options->resume ? own || !stack : fellow && record->type == IP_RECORD_WRITING;
    if (wanted && ip_record_has_outcome(record))
        note_output(state, record, place);
}

// A first line that was cut short leaves an empty journal. A fresh run may replace what it cannot read.
static bool check_version(const scan *state, const char *line, const char *name, ip_error *error) {
    char expected[32];
    snprintf(expected, sizeof expected, IP_JOURNAL_MAGIC "%d\n", IP_JOURNAL_VERSION);
    if (strncmp(line, expected, strlen(line)) == 0 || !state->setup->options->resume)
        return true;
    bool later = strncmp(line, IP_JOURNAL_MAGIC, strlen(IP_JOURNAL_MAGIC)) == 0;
    return ip_fail(error, IP_ERROR_USAGE, "cannot resume: %s/%s %s", ip_shown(state->journal->path).text,
                   ip_shown(name).text,
                   later ? "was written by a later release of imgpipe" : "is no journal; start again without --resume");
}

static bool read_line(scan *state, const char *line, ip_history_entry place, ip_error *error) {
    if (place.offset == 0)
        return check_version(state, line, state->journal->found[place.file].name, error);
    const char *type = strchr(line, ' ');
    if (!type || (!state->setup->options->resume && (!strncmp(type, " wrote ", 7) || !strncmp(type, " stacked ", 9))))
        return true;
    ip_record record;
    ip_arena_reset(&state->history->arena);
    if (!ip_record_parse(line, place.length, &state->history->arena, &record, error))
        return error->kind == IP_ERROR_INPUT;
    note(state, &record, place);
    return ip_check_cancelled(state->setup->options, error);
}

static bool read_journal(scan *state, size_t number, ip_error *error) {
    int descriptor = openat(state->journal->folder, state->journal->found[number].name, O_RDONLY | O_CLOEXEC);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "r");
    if (!file) {
        ip_close(&descriptor);
        return errno == ENOENT || ip_fail_system(error, IP_ERROR_OUTPUT, "read", state->journal->path);
    }
    char *line = NULL;
    size_t capacity = 0;
    ip_history_entry place = {.file = (uint32_t)number};
    bool good = true;
    for (ssize_t length; good && (length = getline(&line, &capacity, file)) > 0; place.offset += (uint64_t)length) {
        place.length = (uint32_t)(length - (line[length - 1] == '\n')) & INT32_MAX;
        good = read_line(state, line, place, error);
    }
    good = good && (feof(file) || ip_fail_system(error, IP_ERROR_OUTPUT, "read", state->journal->path));
    free(line);
    fclose(file);
    return good;
}

static bool refuse_settings(const scan *state, ip_error *error) {
    char difference[IP_MESSAGE_SIZE / 2];
    ip_settings_explain(state->latest_settings, state->journal->settings.data, difference, sizeof difference);
    return ip_fail(error, IP_ERROR_USAGE,
                   "cannot resume: the first run had %s, which may give other bytes; repeat its options, or start "
                   "again without --resume",
                   ip_shown(difference).text);
}

static bool is_unfinished(const last_run *run) {
    return run->time && !run->ended;
}

static last_run own_run(const scan *state) {
    for (size_t i = 0; i < state->journal->found_count; i++)
        if (state->runs[i].time && ip_is_own_state(state->journal, &state->journal->found[i]))
            return state->runs[i];
    return (last_run){0};
}

// Whether a run stopped early, and no later one has been through this shard's inputs.
static bool has_loose_ends(const scan *state) {
    last_run own = own_run(state);
    for (size_t i = 0; i < state->journal->found_count; i++)
        if (is_unfinished(&state->runs[i]) && (!own.ended || state->runs[i].time > own.time))
            return true;
    return false;
}

// Whether a fresh start would repeat part of a job in place that is not finished. A fellow shard that began after this
// one's last end is taken to be of the new job.
static bool would_repeat_in_place(const scan *state) {
    const ip_journal *journal = state->journal;
    int count = journal->found[state->latest].shard_count, finished = 0;
    last_run own = own_run(state);
    bool in_place = false, interrupted = false, earlier_interrupted = false;
    for (size_t i = 0; i < journal->found_count; i++) {
        const last_run *run = &state->runs[i];
        const ip_state_file *file = &journal->found[i];
        bool fellow = file->shard_count == state->setup->shard.count && !ip_is_own_state(journal, file);
        in_place = in_place || (run->in_place && !fellow);
        if (file->shard_count != count)
            earlier_interrupted = earlier_interrupted || is_unfinished(run);
        else if (run->ended)
            finished++;
        else if (is_unfinished(run) && (!fellow || run->time < own.ended))
            interrupted = true;
    }
    return in_place && (interrupted || (earlier_interrupted && finished < count));
}

static bool judge(const scan *state, ip_error *error) {
    int count = state->journal->found[state->latest].shard_count;
    state->history->unfinished = has_loose_ends(state);
    if (!state->setup->options->resume)
        return !would_repeat_in_place(state) ||
               ip_fail(error, IP_ERROR_USAGE,
                       "a job in place was interrupted here, and starting anew would process its files twice; finish "
                       "it with --resume, or delete %s",
                       ip_shown(state->journal->path).text);
    if (!state->runs[state->latest].agrees)
        return refuse_settings(state, error);
    return count == state->setup->shard.count || state->setup->target != IP_TARGET_STACK ||
           ip_fail(error, IP_ERROR_USAGE, "cannot resume: this stack was begun with %d shard%s, and needs as many",
                   count, count == 1 ? "" : "s");
}

static bool read_journals(scan *state, ip_error *error) {
    ip_inputs *inputs = &state->setup->inputs;
    for (size_t i = 0; i < inputs->count; i++)
        ip_index_add(&state->keys, ip_hash_name(ip_journal_key(state->setup, &inputs->items[i])), i);
    for (size_t i = 0; i < state->journal->found_count; i++)
        if (strcmp(state->journal->found[i].kind, "journal") == 0 && !read_journal(state, i, error))
            return false;
    for (size_t i = 0; i < inputs->count; i++)
        inputs->items[i].record = state->history->entries[i].usable ? (uint32_t)i + 1 : 0;
    return state->runs[state->latest].time == 0 || judge(state, error);
}

bool ip_history_read(ip_history *history, const ip_journal *journal, ip_setup *setup, ip_error *error) {
    if (journal->found_count == 0)
        return true;
    scan state = {.history = history, .journal = journal, .setup = setup, .agreeing_id = journal->settings_id};
    history->entries = calloc(setup->inputs.count + 1, sizeof *history->entries);
    state.runs = calloc(journal->found_count, sizeof *state.runs);
    bool good = ((history->entries && state.runs) || ip_fail_memory(error)) &&
                ip_index_create(&state.keys, setup->inputs.count, error) && read_journals(&state, error);
    ip_index_free(&state.keys);
    free(state.runs);
    return good;
}

bool ip_history_fetch(ip_history *history, const ip_journal *journal, const ip_input *input, ip_record *record,
                      ip_error *error) {
    const ip_history_entry *entry = &history->entries[input->record - 1];
    if (!history->has_open_file || history->open_number != entry->file) {
        if (history->has_open_file)
            close(history->open_file);
        history->open_number = entry->file;
        history->open_file = openat(journal->folder, journal->found[entry->file].name, O_RDONLY | O_CLOEXEC);
        history->has_open_file = history->open_file >= 0;
    }
    ip_arena_reset(&history->arena);
    char *line = ip_arena_take(&history->arena, entry->length);
    if (!line)
        return ip_fail_memory(error);
    if (!history->has_open_file || !ip_read_at(history->open_file, line, entry->length, entry->offset))
        return ip_fail_system(error, IP_ERROR_OUTPUT, "read", journal->path);
    if (ip_record_parse(line, entry->length, &history->arena, record, error))
        return true;
    return error->kind == IP_ERROR_INPUT &&
           ip_fail(error, IP_ERROR_OUTPUT, "a journal in %s changed during the job", ip_shown(journal->path).text);
}

void ip_history_free(ip_history *history) {
    if (history->has_open_file)
        close(history->open_file);
    free(history->entries);
    ip_arena_free(&history->arena);
    *history = (ip_history){0};
}
