#include "job/journal/history.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct scan {
    ip_history *history;
    ip_setup *setup;
    ip_index keys;
} scan;

static bool note_output(void *user, const ip_record *record, ip_record_place place, size_t run, ip_error *error) {
    scan *state = user;
    ip_history_entry entry = {place, record->time, record->index, state->history->reader.runs[run].agrees,
                              record->type == IP_RECORD_DROPPED};
    uint64_t hash = ip_hash_name(record->name);
    for (size_t probe = 0, number; ip_index_next(&state->keys, hash, &probe, &number);) {
        const ip_input *input = &state->setup->inputs.items[number];
        if (strcmp(ip_journal_key(state->setup, input), record->name) != 0)
            continue;
        for (int output = 0; output < ip_output_count(state->setup, input); output++) {
            ip_history_entry *known = &state->history->entries[ip_output_place(state->setup, number, output)];
            if (ip_output_key(state->setup, input, output) == ip_record_key(record) &&
                (entry.time >= known->time || entry.place.file == known->place.file))
                *known = entry;
        }
    }
    return ip_check_cancelled(state->setup->options, error);
}

static bool note_stack(void *user, const ip_record *record, ip_record_place place, size_t run, ip_error *error) {
    ip_history *history = ((scan *)user)->history;
    for (size_t i = 0; record->type == IP_RECORD_CUT && i < history->entry_count; i++)
        if (history->entries[i].index >= record->index && !history->entries[i].dropped)
            history->entries[i].usable = false;
    if (record->type == IP_RECORD_END) {
        history->stack_is_whole = true;
        history->stack_size = record->output_size;
        history->stack_modified = record->output_modified;
    }
    if (record->type == IP_RECORD_STACKED)
        history->stack_is_whole = false;
    return record->type == IP_RECORD_CUT || record->type == IP_RECORD_END ||
           note_output(user, record, place, run, error);
}

// A fresh shard needs its fellows' records only to recognise their outputs among its inputs.
static unsigned wanted_records(const ip_journal *journal, const ip_state_file *file) {
    bool own = ip_is_own_state(journal, file);
    if (!journal->setup->options->resume)
        return !own && file->shard_count == journal->setup->shard.count ? IP_RECORD_BIT(IP_RECORD_WRITING) : 0;
    unsigned dropped = IP_RECORD_BIT(IP_RECORD_DROPPED);
    if (journal->of_one_job)
        return own ? dropped | IP_RECORD_BIT(IP_RECORD_ARCHIVE) | IP_RECORD_BIT(IP_RECORD_STACKED) |
                         IP_RECORD_BIT(IP_RECORD_CUT) | IP_RECORD_BIT(IP_RECORD_END)
                   : 0;
    return dropped | IP_RECORD_BIT(IP_RECORD_ARCHIVE) | IP_RECORD_BIT(IP_RECORD_WROTE) |
           IP_RECORD_BIT(IP_RECORD_WRITING) | IP_RECORD_BIT(IP_RECORD_IN_PLACE);
}

static bool judge_one_job(ip_journal_reader *reader, const ip_setup *setup, const ip_past_run *latest,
                          ip_error *error) {
    int count = reader->journals[latest->start.file].file.shard_count;
    if (!latest->agrees)
        return ip_refuse_settings(reader, latest, error);
    return count == setup->shard.count ||
           ip_fail(error, IP_ERROR_USAGE, "cannot resume: this stack was begun with %d shard%s, and needs as many",
                   count, count == 1 ? "" : "s");
}

// Several jobs may share a folder. Settings that none of them had are a new job, unless they look like a slip: another
// job worked on these inputs, or may have.
static bool judge(ip_history *history, const ip_journal *journal, ip_error *error) {
    ip_journal_reader *reader = &history->reader;
    const ip_past_run *latest = reader->runs;
    bool known = false;
    for (size_t i = 0; i < reader->run_count; i++) {
        const ip_past_run *run = &reader->runs[i];
        latest = run->time >= latest->time ? run : latest;
        known = known || run->agrees;
        history->unfinished = history->unfinished || (run->agrees && !run->ended);
        if ((!run->agrees || run->flags & IP_RUN_FRESH) && run->time > history->last_other_job)
            history->last_other_job = run->time;
    }
    if (journal->of_one_job)
        return judge_one_job(reader, journal->setup, latest, error);
    if (known)
        return true;
    uint64_t newest_record = 0;
    for (size_t i = 0; i < history->entry_count; i++)
        newest_record = history->entries[i].time > newest_record ? history->entries[i].time : newest_record;
    for (size_t i = 0; i < reader->run_count; i++) {
        const ip_past_run *run = &reader->runs[i];
        if (newest_record ? run->time == newest_record : run == latest && !run->ended)
            return ip_refuse_settings(reader, run, error);
    }
    return true;
}

static bool read_journals(scan *state, const ip_journal *journal, ip_error *error) {
    ip_history *history = state->history;
    ip_inputs *inputs = &state->setup->inputs;
    bool resumes = state->setup->options->resume;
    for (size_t i = 0; i < inputs->count; i++)
        ip_index_add(&state->keys, ip_hash_name(ip_journal_key(state->setup, &inputs->items[i])), i);
    for (const ip_state_file *file = journal->found; file < journal->found + journal->found_count; file++) {
        unsigned wanted = wanted_records(journal, file);
        if (strcmp(file->kind, "journal") == 0 && (wanted || resumes) &&
            !ip_reader_scan(&history->reader, state->setup->folder, file, wanted,
                            journal->of_one_job ? note_stack : note_output, state, error))
            return false;
    }
    for (size_t i = 0; i < inputs->count; i++) {
        ip_input *input = &inputs->items[i];
        size_t first = ip_output_place(state->setup, i, 0);
        for (int output = 0; output < ip_output_count(state->setup, input); output++) {
            const ip_history_entry *entry = &history->entries[first + (size_t)output];
            input->record = entry->usable ? (uint32_t)first + 1 : input->record;
            input->overwritten = input->overwritten || (entry->place.length && !entry->usable);
        }
    }
    return !resumes || history->reader.run_count == 0 || judge(history, journal, error);
}

bool ip_history_read(ip_history *history, const ip_journal *journal, ip_setup *setup, ip_error *error) {
    history->reader = (ip_journal_reader){.settings = journal->settings.data, .settings_id = journal->settings_id};
    if (journal->found_count == 0 || (!setup->options->resume && (setup->shard.count == 1 || journal->of_one_job)))
        return true;
    scan state = {.history = history, .setup = setup};
    size_t places = ip_output_place(setup, setup->inputs.count, 0);
    history->entries = calloc(places + 1, sizeof *history->entries);
    history->entry_count = history->entry_room = history->entries ? places : 0;
    bool good = (history->entries || ip_fail_memory(error)) &&
                ip_index_create(&state.keys, setup->inputs.count, error) && read_journals(&state, journal, error);
    ip_index_free(&state.keys);
    return good;
}

static bool recall_dropped(ip_history *history, const ip_setup *setup, ip_input *input, ip_error *error) {
    int count = ip_output_count(setup, input), dropped = 0, usable = 0;
    for (int output = 0; output < count; output++) {
        ip_history_entry *entry = ip_history_entry_of(history, input, output);
        ip_record record;
        if (entry && entry->dropped) {
            if (!ip_check_cancelled(setup->options, error) || !ip_history_fetch(history, input, output, &record, error))
                return false;
            // A duplicate stays one only while its original is there.
            entry->usable = ip_input_is_unchanged(input, &record) &&
                            (!record.duplicate_of || access(record.duplicate_of, F_OK) == 0 || errno == ENOTDIR);
            dropped += entry->usable;
        }
        usable += entry && entry->usable;
    }
    if (dropped == count)
        input->action = IP_ACTION_RESUMED;
    if (usable == 0)
        input->record = 0;
    return true;
}

bool ip_history_recall_dropped(ip_history *history, ip_setup *setup, ip_error *error) {
    for (ip_input *input = setup->inputs.items; input < setup->inputs.items + setup->inputs.count; input++)
        if (input->record && !recall_dropped(history, setup, input, error))
            return false;
    return true;
}

bool ip_history_assign(ip_history *history, ip_input *input, ip_record_place place, ip_error *error) {
    if (history->entry_count == history->entry_room) {
        size_t room = 2 * history->entry_count + 1;
        ip_history_entry *entries = realloc(history->entries, room * sizeof *entries);
        if (!entries)
            return ip_fail_memory(error);
        history->entries = entries;
        history->entry_room = room;
    }
    history->entries[history->entry_count++] = (ip_history_entry){.place = place, .usable = true};
    input->record = (uint32_t)history->entry_count;
    return true;
}

bool ip_history_fetch(ip_history *history, const ip_input *input, int output, ip_record *record, ip_error *error) {
    return ip_reader_fetch(&history->reader, history->entries[input->record - 1 + (uint32_t)output].place, record,
                           error);
}

void ip_history_free(ip_history *history) {
    ip_reader_free(&history->reader);
    free(history->entries);
    *history = (ip_history){0};
}

bool ip_input_is_unchanged(const ip_input *input, const ip_record *record) {
    struct stat status;
    return stat(input->path, &status) == 0 && (uint64_t)status.st_size == record->input_size &&
           ip_modified_at(&status) == record->input_modified;
}
