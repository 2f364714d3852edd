#include "job/journal/journal.h"

#include "job/setup/settings.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

// Long enough for a killed process to end, or for a neighbour to finish its checks.
enum { LOCK_ATTEMPTS = 150, LOCK_PAUSE_NANOSECONDS = 20000000 };

void ip_state_name(const ip_journal *journal, const char *kind, char name[IP_STATE_NAME_SIZE]) {
    const ip_setup *setup = journal->setup;
    snprintf(name, IP_STATE_NAME_SIZE, "%s.%d-of-%d.%s", setup->state_owner, setup->shard.index, setup->shard.count,
             kind);
}

bool ip_is_own_state(const ip_journal *journal, const ip_state_file *file) {
    return file->shard_index == journal->setup->shard.index && file->shard_count == journal->setup->shard.count;
}

static bool parse_state_name(const char *name, const char *owner, ip_state_file *file) {
    size_t length = strlen(owner);
    if (strncmp(name, owner, length) != 0 || name[length] != '.')
        return false;
    char *end;
    file->shard_index = (int)strtol(name + length + 1, &end, 10);
    if (strncmp(end, "-of-", 4) != 0)
        return false;
    file->shard_count = (int)strtol(end + 4, &end, 10);
    file->name = name;
    file->kind = end + 1;
    return *end == '.';
}

static bool remember(ip_journal *journal, const char *name) {
    size_t count = journal->found_count;
    if ((count & (count + 1)) == 0) {
        ip_state_file *found = realloc(journal->found, 2 * (count + 1) * sizeof *found);
        if (!found)
            return false;
        journal->found = found;
    }
    name = ip_arena_copy(&journal->arena, name, strlen(name) + 1);
    if (name && parse_state_name(name, journal->setup->state_owner, &journal->found[count]))
        journal->found_count++;
    return name != NULL;
}

static bool list_state(ip_journal *journal, ip_error *error) {
    DIR *folder = opendir(journal->path);
    if (!folder)
        return ip_fail_system(error, IP_ERROR_OUTPUT, "read", journal->path);
    const struct dirent *entry;
    ip_state_file file;
    do {
        errno = 0;
        entry = readdir(folder);
    } while (entry && (!parse_state_name(entry->d_name, journal->setup->state_owner, &file) ||
                       remember(journal, entry->d_name)));
    bool good = (!entry && errno == 0) || ip_fail_system(error, IP_ERROR_OUTPUT, "read", journal->path);
    closedir(folder);
    return good;
}

static bool fail_busy(const ip_journal *journal, ip_error *error) {
    return ip_fail(error, IP_ERROR_USAGE,
                   "another imgpipe is at work on %s; wait for it, or use --shard to share a job",
                   ip_shown(journal->setup->output).text);
}

// Plain runs may share a folder and its journal, as under xargs -P. Any run that relies on the journal needs it alone.
static bool needs_it_alone(const ip_setup *setup) {
    return setup->options->resume || setup->in_place || setup->target != IP_TARGET_FOLDER;
}

static bool lock(ip_journal *journal, ip_error *error) {
    for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
        journal->alone = ip_try_lock(journal->file, F_WRLCK);
        if (journal->alone || (!needs_it_alone(journal->setup) && ip_try_lock(journal->file, F_RDLCK)))
            return true;
        if (!ip_check_cancelled(journal->setup->options, error))
            return false;
        nanosleep(&(struct timespec){.tv_nsec = LOCK_PAUSE_NANOSECONDS}, NULL);
    }
    return fail_busy(journal, error);
}

static bool open_files(ip_journal *journal, bool create) {
    char name[IP_STATE_NAME_SIZE];
    ip_state_name(journal, "journal", name);
    if (journal->root < 0 && (journal->root = ip_open_folder(AT_FDCWD, journal->setup->folder, create)) < 0)
        return false;
    if (journal->folder < 0 && (journal->folder = ip_open_folder(journal->root, IP_STATE_FOLDER, create)) < 0)
        return false;
    journal->file =
        openat(journal->folder, name, O_RDWR | O_APPEND | O_NOFOLLOW | O_CLOEXEC | (create ? O_CREAT : 0), 0666);
    return journal->file >= 0;
}

bool ip_journal_open(ip_journal *journal, const ip_setup *setup, ip_error *error) {
    *journal = (ip_journal){.setup = setup, .root = -1, .folder = -1, .file = -1, .time = ip_wall_clock()};
    snprintf(journal->path, sizeof journal->path, "%s%s" IP_STATE_FOLDER, setup->folder,
             *ip_base_name(setup->folder) ? "/" : "");
    ip_settings_describe(setup->options, &journal->settings);
    if (journal->settings.failed)
        return ip_fail_memory(error);
    journal->settings_id = ip_hash_name(journal->settings.data) >> 32;
    if (!open_files(journal, false) && errno != ENOENT)
        return ip_fail_writing(error, journal->path);
    return (journal->file < 0 || lock(journal, error)) && (journal->folder < 0 || list_state(journal, error));
}

static bool other_division_is_running(const ip_journal *journal) {
    bool running = false;
    for (size_t i = 0; i < journal->found_count && !running; i++) {
        const ip_state_file *file = &journal->found[i];
        if (file->shard_count == journal->setup->shard.count || strcmp(file->kind, "journal") != 0)
            continue;
        int descriptor = openat(journal->folder, file->name, O_RDONLY | O_CLOEXEC);
        running = descriptor >= 0 && ip_is_locked(descriptor);
        ip_close(&descriptor);
    }
    return running;
}

// A shard leaves the files of its fellow shards alone. Those of another number of shards belong to an earlier run.
static void remove_stale_files(const ip_journal *journal, bool others_too) {
    for (size_t i = 0; i < journal->found_count; i++) {
        const ip_state_file *file = &journal->found[i];
        bool temporary = strstr(file->kind, "tmp") != NULL;
        bool stale = ip_is_own_state(journal, file) ? temporary
                                                    : others_too && file->shard_count != journal->setup->shard.count &&
                                                          (temporary || !journal->setup->options->resume);
        if (stale)
            unlinkat(journal->folder, file->name, 0);
    }
}

static bool write_start(ip_journal *journal, ip_error *error) {
    struct stat status;
    if (fstat(journal->file, &status) != 0)
        return ip_fail_writing(error, journal->path);
    bool torn = (size_t)status.st_size <= sizeof IP_JOURNAL_MAGIC;
    bool anew = journal->alone && (torn || !journal->setup->options->resume);
    if (anew && status.st_size > 0 && ftruncate(journal->file, 0) != 0)
        return ip_fail_writing(error, journal->path);
    ip_text lines = {0};
    if (anew || status.st_size == 0)
        ip_text_format(&lines, IP_JOURNAL_MAGIC "%d\n", IP_JOURNAL_VERSION);
    ip_record start = ip_journal_record(journal, IP_RECORD_START);
    start.name = journal->settings.data;
    ip_journal_add(&lines, &start);
    bool durably = journal->setup->in_place || journal->setup->options->sync;
    bool good = ip_journal_write(journal, &lines, durably, error);
    ip_text_free(&lines);
    return good && (!durably || (ip_sync_folder(journal->folder) && ip_sync_folder(journal->root)) ||
                    ip_fail_writing(error, journal->path));
}

// What another run wrote after this one looked for a journal is unknown to this one.
static bool create(ip_journal *journal, ip_error *error) {
    struct stat status;
    if (!open_files(journal, true))
        return ip_fail_writing(error, journal->root < 0 ? journal->setup->folder : journal->path);
    if (!lock(journal, error))
        return false;
    return !needs_it_alone(journal->setup) || (fstat(journal->file, &status) == 0 && status.st_size == 0) ||
           fail_busy(journal, error);
}

bool ip_journal_begin(ip_journal *journal, ip_error *error) {
    if (journal->file < 0 && !create(journal, error))
        return false;
    bool others_running = other_division_is_running(journal);
    if (needs_it_alone(journal->setup) && (others_running || !journal->alone))
        return fail_busy(journal, error);
    if (!write_start(journal, error))
        return false;
    if (journal->alone)
        remove_stale_files(journal, !others_running);
    if (!needs_it_alone(journal->setup))
        ip_try_lock(journal->file, F_RDLCK);
    journal->begun = true;
    return true;
}

ip_record ip_journal_record(const ip_journal *journal, ip_record_type type) {
    return (ip_record){.type = type, .time = journal->time, .settings_id = journal->settings_id};
}

// Each write starts with a newline, which cuts off whatever a failed write left before it.
void ip_journal_add(ip_text *lines, const ip_record *record) {
    if (lines->length == 0)
        ip_text_add(lines, "\n");
    ip_record_format(record, lines);
}

bool ip_journal_write(const ip_journal *journal, ip_text *lines, bool durably, ip_error *error) {
    if (lines->failed)
        return ip_fail_memory(error);
    // A line that is written in two goes may be split by another thread's, so a short write is repeated as a whole.
    for (size_t written = 0; written < lines->length;) {
        ssize_t result = write(journal->file, lines->data, lines->length);
        if (result < 0 && errno != EINTR)
            return ip_fail_writing(error, journal->path);
        written = result > 0 ? (size_t)result : 0;
    }
    ip_text_clear(lines);
    return !durably || fdatasync(journal->file) == 0 || ip_fail_writing(error, journal->path);
}

bool ip_journal_append(const ip_journal *journal, const ip_record *record, bool durably, ip_error *error) {
    ip_text lines = {0};
    ip_journal_add(&lines, record);
    bool good = ip_journal_write(journal, &lines, durably, error);
    ip_text_free(&lines);
    return good;
}

void ip_journal_close(ip_journal *journal) {
    if (!journal->setup)
        return;
    ip_close(&journal->file);
    ip_close(&journal->folder);
    ip_close(&journal->root);
    ip_text_free(&journal->settings);
    ip_arena_free(&journal->arena);
    free(journal->found);
    journal->setup = NULL;
}
