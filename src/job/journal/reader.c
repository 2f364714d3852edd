#include "job/journal/reader.h"

#include "core/array.h"
#include "job/journal/line.h"
#include "job/setup/settings.h"
#include "os/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool ip_parse_state_name(const char *name, ip_state_file *file) {
    *file = (ip_state_file){.name = name, .owner_length = strcspn(name, ".")};
    if (name[file->owner_length] != '.')
        return false;
    char *end;
    file->shard_index = (int)strtol(name + file->owner_length + 1, &end, 10);
    if (!ip_starts_with(end, "-of-"))
        return false;
    file->shard_count = (int)strtol(end + 4, &end, 10);
    file->kind = end + 1;
    return *end == '.';
}

bool ip_state_is_owned_by(const ip_state_file *file, const char *owner) {
    return strlen(owner) == file->owner_length && strncmp(file->name, owner, file->owner_length) == 0;
}

static const char *path_of(const ip_read_journal *journal, char path[PATH_MAX]) {
    const char *slash = *ip_base_name(journal->root) ? "/" : "";
    if (snprintf(path, PATH_MAX, "%s%s" IP_STATE_FOLDER "/%s", journal->root, slash, journal->file.name) >= PATH_MAX)
        *path = '\0';
    return path;
}

// Runs that share a journal interleave their records, but a record's run is nearly always among the last.
static ip_past_run *run_of(ip_journal_reader *reader, const ip_record *record, uint32_t file) {
    for (size_t i = reader->run_count; record->type != IP_RECORD_START && i-- > 0;) {
        if (reader->runs[i].start.file != file)
            break;
        if (reader->runs[i].time == record->time && reader->runs[i].settings_id == record->settings_id)
            return &reader->runs[i];
    }
    if (!IP_MAKE_ROOM(reader->runs, reader->run_count))
        return NULL;
    ip_past_run *run = &reader->runs[reader->run_count++];
    *run = (ip_past_run){.time = record->time, .settings_id = record->settings_id, .start.file = file};
    if (run > reader->runs && run[-1].settings_id == run->settings_id)
        run->agrees = run[-1].agrees;
    else
        run->agrees = run->settings_id == reader->settings_id || (record->type == IP_RECORD_START && reader->settings &&
                                                                  ip_settings_agree(record->name, reader->settings));
    return run;
}

typedef struct scan {
    ip_journal_reader *reader;
    unsigned types;
    ip_record_visitor *visit;
    void *user;
} scan;

static bool read_line(const scan *state, const char *line, ip_record_place place, ip_error *error) {
    ip_journal_reader *reader = state->reader;
    ip_record record;
    unsigned of_runs = IP_RECORD_BIT(IP_RECORD_START) | IP_RECORD_BIT(IP_RECORD_END);
    if (!ip_record_peek_type(line, place.length, &record.type) ||
        !((state->types | of_runs) & IP_RECORD_BIT(record.type)))
        return true;
    ip_arena_reset(&reader->line);
    if (!ip_record_parse(line, place.length, &reader->line, &record, error))
        return error->kind == IP_ERROR_INPUT;
    ip_past_run *run = run_of(reader, &record, place.file);
    if (!run)
        return ip_fail_memory(error);
    if (record.type == IP_RECORD_START) {
        run->start = place;
        run->flags = record.run_flags;
    }
    if (record.type == IP_RECORD_END)
        run->ended = record.ended_at;
    if (record.type == IP_RECORD_IN_PLACE)
        run->flags |= IP_RUN_IN_PLACE;
    return !(state->types & IP_RECORD_BIT(record.type)) ||
           state->visit(state->user, &record, place, (size_t)(run - reader->runs), error);
}

static bool read_lines(const scan *state, FILE *file, const char *path, ip_error *error) {
    char *line = NULL;
    size_t capacity = 0;
    ip_record_place place = {.file = (uint32_t)state->reader->journal_count - 1};
    bool good = true;
    for (ssize_t length; good && (length = getline(&line, &capacity, file)) > 0; place.offset += (uint64_t)length) {
        place.length = (uint32_t)(length - (line[length - 1] == '\n'));
        good =
            (place.offset > 0 || ip_check_journal_version(line, path, error)) && read_line(state, line, place, error);
    }
    free(line);
    return good && (feof(file) || ip_fail_system(error, IP_ERROR_OUTPUT, "read", path));
}

bool ip_reader_scan(ip_journal_reader *reader, const char *root, const ip_state_file *file, unsigned types,
                    ip_record_visitor *visit, void *user, ip_error *error) {
    const char *name = ip_arena_copy_string(&reader->names, file->name);
    if (!name || !(root = ip_arena_copy_string(&reader->names, root)) ||
        !IP_MAKE_ROOM(reader->journals, reader->journal_count))
        return ip_fail_memory(error);
    ip_read_journal *journal = &reader->journals[reader->journal_count++];
    journal->root = root;
    ip_parse_state_name(name, &journal->file);

    char path[PATH_MAX];
    int descriptor = openat(AT_FDCWD, path_of(journal, path), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    FILE *lines = descriptor < 0 ? NULL : fdopen(descriptor, "r");
    if (!lines) {
        ip_close(&descriptor);
        return errno == ENOENT || ip_fail_system(error, IP_ERROR_OUTPUT, "read", path);
    }
    bool good = read_lines(&(scan){reader, types, visit, user}, lines, path, error);
    fclose(lines);
    return good;
}

bool ip_reader_fetch_line(ip_journal_reader *reader, ip_record_place place, char **line, ip_error *error) {
    char path[PATH_MAX];
    if (!reader->has_open_file || reader->open_number != place.file) {
        if (reader->has_open_file)
            close(reader->open_file);
        reader->open_number = place.file;
        reader->open_file = openat(AT_FDCWD, path_of(&reader->journals[place.file], path), O_RDONLY | O_CLOEXEC);
        reader->has_open_file = reader->open_file >= 0;
    }
    ip_arena_reset(&reader->line);
    *line = ip_arena_take(&reader->line, place.length);
    if (!*line)
        return ip_fail_memory(error);
    return (reader->has_open_file && ip_read_at(reader->open_file, *line, place.length, place.offset)) ||
           ip_fail_system(error, IP_ERROR_OUTPUT, "read", path_of(&reader->journals[place.file], path));
}

bool ip_reader_fetch(ip_journal_reader *reader, ip_record_place place, ip_record *record, ip_error *error) {
    char *line, path[PATH_MAX];
    if (!ip_reader_fetch_line(reader, place, &line, error))
        return false;
    if (ip_record_parse(line, place.length, &reader->line, record, error))
        return true;
    return error->kind == IP_ERROR_INPUT && ip_fail(error, IP_ERROR_OUTPUT, "%s changed during the job",
                                                    ip_shown(path_of(&reader->journals[place.file], path)).text);
}

bool ip_refuse_settings(ip_journal_reader *reader, const ip_past_run *run, ip_error *error) {
    char difference[IP_MESSAGE_SIZE / 2] = "other options";
    ip_record start;
    if (run->start.length && !ip_reader_fetch(reader, run->start, &start, error))
        return false;
    if (run->start.length)
        ip_settings_explain(start.name, reader->settings, difference, sizeof difference);
    return ip_fail(error, IP_ERROR_USAGE,
                   "cannot resume: the first run had %s, which may give other bytes; repeat its options, or start "
                   "again without --resume",
                   ip_shown(difference).text);
}

void ip_reader_free(ip_journal_reader *reader) {
    if (reader->has_open_file)
        close(reader->open_file);
    free(reader->journals);
    free(reader->runs);
    ip_arena_free(&reader->names);
    ip_arena_free(&reader->line);
    *reader = (ip_journal_reader){0};
}
