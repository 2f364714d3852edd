#include "job/journal/roll.h"

#include "job/journal/line.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ROLLS "archives"

const char *ip_roll_name(const ip_setup *setup, const ip_input *archive, char name[IP_ROLL_NAME_SIZE]) {
    if (setup->name)
        snprintf(name, IP_ROLL_NAME_SIZE, "%s/%s", setup->name, archive->path);
    else
        ip_output_name(setup, archive, 0, name);
    return name;
}

ip_roll_path ip_roll_path_of(const char *output, const char *kind) {
    ip_roll_path path;
    snprintf(path.text, sizeof path.text, ROLLS "/%016" PRIx64 ".%s", ip_hash_name(output), kind);
    return path;
}

bool ip_roll_open(ip_roll *roll, const ip_journal *journal, const char *output, ip_error *error) {
    *roll = (ip_roll){journal, ip_roll_path_of(output, "rows"), ip_roll_path_of(output, "rows-part")};
    mkdirat(journal->folder, ROLLS, 0777);
    roll->file = openat(journal->folder, roll->temporary.text, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (roll->file < 0)
        return ip_fail_writing(error, journal->path);
    if (ip_try_lock(roll->file, F_WRLCK))
        return ip_roll_clear(roll, error);
    ip_close(&roll->file);
    return ip_fail(error, IP_ERROR_OUTPUT, "another imgpipe is writing %s", ip_shown(output).text);
}

static bool flush(ip_roll *roll, ip_error *error) {
    if (roll->lines.failed)
        return ip_fail_memory(error);
    ip_bytes bytes = {(const uint8_t *)roll->lines.data, roll->lines.length};
    bool written = ip_write_at(roll->file, bytes, roll->size) || ip_fail_writing(error, roll->journal->path);
    roll->size += bytes.size;
    ip_text_clear(&roll->lines);
    return written;
}

bool ip_roll_add(ip_roll *roll, const ip_record *row, ip_error *error) {
    for (int i = 0; i < row->output_count; i++)
        ip_record_format(&row->outputs[i], &roll->lines);
    ip_record_format(row, &roll->lines);
    return roll->lines.length < IP_FLUSH_BYTES || flush(roll, error);
}

bool ip_roll_clear(ip_roll *roll, ip_error *error) {
    ip_record start = ip_journal_record(roll->journal, IP_RECORD_START);
    ip_text_clear(&roll->lines);
    roll->size = 0;
    return (ftruncate(roll->file, 0) == 0 || ip_fail_writing(error, roll->journal->path)) &&
           ip_roll_add(roll, &start, error);
}

bool ip_roll_commit(ip_roll *roll, ip_error *error) {
    const ip_journal *journal = roll->journal;
    if (!flush(roll, error))
        return false;
    if (journal->setup->options->sync && fsync(roll->file) != 0)
        return ip_fail_writing(error, journal->path);
    int file = roll->file;
    roll->file = -1;
    return (close(file) == 0 &&
            renameat(journal->folder, roll->temporary.text, journal->folder, roll->path.text) == 0) ||
           ip_fail_writing(error, journal->path);
}

void ip_roll_close(ip_roll *roll) {
    if (roll->journal && roll->file >= 0) {
        unlinkat(roll->journal->folder, roll->temporary.text, 0);
        close(roll->file);
    }
    ip_text_free(&roll->lines);
    *roll = (ip_roll){0};
}

static int open_to_read(const ip_journal *journal, const char *output) {
    return openat(journal->folder, ip_roll_path_of(output, "rows").text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

bool ip_roll_is_whole(const ip_journal *journal, const char *output, const ip_record *archive) {
    char line[128] = "";
    struct stat status;
    ip_arena arena = {0};
    ip_record start;
    ip_error ignored;
    int file = open_to_read(journal, output);
    bool whole = file >= 0 && fstat(file, &status) == 0 && (uint64_t)status.st_size == archive->roll_size &&
                 pread(file, line, sizeof line - 1, 0) > 0 &&
                 ip_record_parse(line, strcspn(line, "\n"), &arena, &start, &ignored) && start.time == archive->time;
    ip_arena_free(&arena);
    ip_close(&file);
    return whole;
}

typedef struct reading {
    const ip_journal *journal;
    ip_row_visitor *visit;
    void *user;
    ip_arena arena;
    ip_record *outputs; // that have come before their row
    int output_count;
} reading;

static bool take_record(reading *state, ip_record *record, ip_error *error) {
    const ip_job_options *options = state->journal->setup->options;
    int count = ip_recipe_output_count(&options->recipe);
    if (ip_lists_outputs(options) && record->format && state->output_count < count) {
        if (!state->output_count && !(state->outputs = ip_arena_take(&state->arena, (size_t)count * sizeof *record)))
            return ip_fail_memory(error);
        state->outputs[state->output_count++] = *record;
        return true;
    }
    record->outputs = state->outputs;
    record->output_count = state->output_count;
    bool good =
        (record->type != IP_RECORD_PACKED && !ip_record_has_cause(record)) || state->visit(state->user, record, error);
    state->output_count = 0;
    ip_arena_reset(&state->arena);
    return good;
}

static bool read_rows(FILE *file, const char *output, reading *state, ip_error *error) {
    char *line = NULL;
    size_t capacity = 0;
    bool good = true;
    for (ssize_t length; good && (length = getline(&line, &capacity, file)) > 0;) {
        ip_record record;
        if (ip_record_parse(line, (size_t)length - 1, &state->arena, &record, error))
            good = take_record(state, &record, error);
        else
            good =
                error->kind == IP_ERROR_INPUT &&
                ip_fail(error, IP_ERROR_OUTPUT, "the journal's rows of %s are damaged; delete that output, and resume",
                        ip_shown(output).text);
    }
    ip_arena_free(&state->arena);
    free(line);
    return good;
}

bool ip_roll_read(const ip_journal *journal, const char *output, ip_row_visitor *visit, void *user, ip_error *error) {
    int descriptor = open_to_read(journal, output);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "r");
    if (!file) {
        ip_close(&descriptor);
        return ip_fail_system(error, IP_ERROR_OUTPUT, "read", journal->path);
    }
    bool good = read_rows(file, output, &(reading){journal, visit, user}, error) &&
                (feof(file) || ip_fail_system(error, IP_ERROR_OUTPUT, "read", journal->path));
    fclose(file);
    return good;
}
