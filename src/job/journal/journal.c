#include "job/journal/journal.h"

#include "core/array.h"
#include "job/journal/compact.h"
#include "job/journal/line.h"
#include "job/setup/settings.h"
#include "os/output.h"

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

static bool remember(ip_journal *journal, const char *name) {
    const char *owner = journal->setup->state_owner;
    ip_state_file file;
    if (!ip_parse_state_name(name, &file) || !ip_state_is_owned_by(&file, owner))
        return true;
    name = ip_arena_copy_string(&journal->arena, name);
    return name && IP_MAKE_ROOM(journal->found, journal->found_count) &&
           ip_parse_state_name(name, &journal->found[journal->found_count++]);
}

static bool list_state(ip_journal *journal, ip_error *error) {
    DIR *folder = opendir(journal->path);
    if (!folder)
        return ip_fail_system(error, IP_ERROR_OUTPUT, "read", journal->path);
    const struct dirent *entry;
    do {
        errno = 0;
        entry = readdir(folder);
    } while (entry && remember(journal, entry->d_name));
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
    return setup->options->resume || setup->in_place || setup->name;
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

// Another run may have compacted it, and so put a new file under the name.
static bool still_has_its_name(const ip_journal *journal) {
    char name[IP_STATE_NAME_SIZE];
    struct stat opened, named;
    ip_state_name(journal, "journal", name);
    return fstat(journal->file, &opened) != 0 || fstatat(journal->folder, name, &named, 0) != 0 ||
           ip_same_inode(&opened, &named);
}

static bool lock(ip_journal *journal, ip_error *error) {
    for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
        journal->alone = ip_try_lock(journal->file, F_WRLCK);
        bool locked = journal->alone || (!needs_it_alone(journal->setup) && ip_try_lock(journal->file, F_RDLCK));
        if (locked && still_has_its_name(journal))
            return true;
        if (locked) {
            ip_close(&journal->file);
            if (!open_files(journal, false))
                return ip_fail_writing(error, journal->path);
        }
        if (!ip_check_cancelled(journal->setup->options, error))
            return false;
        nanosleep(&(struct timespec){.tv_nsec = LOCK_PAUSE_NANOSECONDS}, NULL);
    }
    return fail_busy(journal, error);
}

static bool check_version(const ip_journal *journal, ip_error *error) {
    char line[32] = "";
    return pread(journal->file, line, sizeof line - 1, 0) < 0 || ip_check_journal_version(line, journal->path, error);
}

bool ip_journal_open(ip_journal *journal, const ip_setup *setup, ip_error *error) {
    *journal = (ip_journal){.setup = setup,
                            .root = -1,
                            .folder = -1,
                            .file = -1,
                            .time = ip_wall_clock(),
                            .of_one_job = setup->target == IP_TARGET_STACK};
    snprintf(journal->path, sizeof journal->path, "%s%s" IP_STATE_FOLDER, setup->folder,
             *ip_base_name(setup->folder) ? "/" : "");
    ip_settings_describe(setup->options, &journal->settings);
    if (journal->settings.failed)
        return ip_fail_memory(error);
    journal->settings_id = ip_hash_name(journal->settings.data) >> 32;
    if (!open_files(journal, false) && errno != ENOENT)
        return ip_fail_writing(error, journal->path);
    return (journal->file < 0 || (lock(journal, error) && check_version(journal, error))) &&
           (journal->folder < 0 || list_state(journal, error));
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
    bool starts_anew = journal->of_one_job && !journal->setup->options->resume;
    for (size_t i = 0; i < journal->found_count; i++) {
        const ip_state_file *file = &journal->found[i];
        bool temporary = strstr(file->kind, "tmp") != NULL;
        bool earlier = others_too && file->shard_count != journal->setup->shard.count;
        if (ip_is_own_state(journal, file) ? temporary : earlier && (temporary || starts_anew))
            unlinkat(journal->folder, file->name, 0);
    }
}

// It only saves room, so a failure leaves the journal as it is.
static void compact(ip_journal *journal) {
    char name[IP_STATE_NAME_SIZE], temporary[IP_STATE_NAME_SIZE];
    ip_state_file own;
    ip_error ignored;
    ip_state_name(journal, "journal", name);
    ip_state_name(journal, "journal-tmp", temporary);
    ip_parse_state_name(name, &own);
    int file = openat(journal->folder, temporary, O_RDWR | O_APPEND | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (file < 0)
        return;
    ip_inherit_permissions(file, journal->folder, name);
    if (ip_try_lock(file, F_WRLCK) && ip_journal_compact(journal->setup->folder, &own, file, &ignored) &&
        fsync(file) == 0 && renameat(journal->folder, temporary, journal->folder, name) == 0) {
        ip_close(&journal->file);
        journal->file = file;
        return;
    }
    ip_close(&file);
    unlinkat(journal->folder, temporary, 0);
}

// Only a fresh run may move records: one that resumes has noted their places.
static bool tidy(ip_journal *journal, bool *empty) {
    bool fresh = !journal->setup->options->resume;
    struct stat status;
    if (fstat(journal->file, &status) != 0)
        return false;
    bool torn = (size_t)status.st_size < strlen(IP_JOURNAL_HEAD);
    *empty = status.st_size == 0;
    if (*empty || !journal->alone)
        return true;
    if (torn || (fresh && journal->of_one_job))
        return *empty = ftruncate(journal->file, 0) == 0;
    if (fresh && ip_journal_wants_compacting(journal->file))
        compact(journal);
    return true;
}

static bool write_lines(const ip_journal *journal, ip_text *lines, bool durably, ip_error *error) {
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

static bool write_start(ip_journal *journal, ip_error *error) {
    const ip_setup *setup = journal->setup;
    bool empty;
    if (!tidy(journal, &empty))
        return ip_fail_writing(error, journal->path);
    ip_text lines = {.failed = journal->opening.failed};
    if (empty)
        ip_text_add(&lines, IP_JOURNAL_HEAD);
    ip_record start = ip_journal_record(journal, IP_RECORD_START);
    start.name = journal->settings.data;
    start.run_flags = (setup->options->resume ? 0 : IP_RUN_FRESH) | (setup->in_place ? IP_RUN_IN_PLACE : 0);
    ip_journal_add(&lines, &start);
    ip_text_add(&lines, ip_text_string(&journal->opening));
    ip_text_free(&journal->opening);
    bool durably = setup->in_place || setup->options->sync;
    bool good = write_lines(journal, &lines, durably, error);
    ip_text_free(&lines);
    if (!good || !durably)
        return good;
    return (ip_sync_folder(journal->folder) &&
            (setup->options->sync ? ip_sync_with_parents(journal->root) : ip_sync_folder(journal->root))) ||
           ip_fail_writing(error, journal->path);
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
    if (journal->alone)
        remove_stale_files(journal, !others_running);
    char probe[IP_STATE_NAME_SIZE], kind[32];
    snprintf(kind, sizeof kind, "%x.tmp", (unsigned)getpid());
    ip_state_name(journal, kind, probe);
    if (!ip_check_renames(journal->folder, probe, journal->setup->folder, error) || !write_start(journal, error))
        return false;
    if (!needs_it_alone(journal->setup))
        ip_try_lock(journal->file, F_RDLCK);
    journal->begun = true;
    return true;
}

bool ip_journal_end(ip_journal *journal, const ip_record *end, ip_error *error) {
    ip_journal_add(&journal->closing, end);
    return write_lines(journal, &journal->closing, journal->setup->options->sync, error);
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

bool ip_journal_append(const ip_journal *journal, const ip_record *record, bool durably, ip_error *error) {
    ip_text lines = {0};
    ip_journal_add(&lines, record);
    bool good = write_lines(journal, &lines, durably, error);
    ip_text_free(&lines);
    return good;
}

bool ip_journal_flush(const ip_journal *journal, ip_held_lines *lines, ip_error *error) {
    lines->flushed_at = ip_now();
    return write_lines(journal, &lines->text, false, error);
}

void ip_journal_close(ip_journal *journal) {
    if (!journal->setup)
        return;
    ip_close(&journal->file);
    ip_close(&journal->folder);
    ip_close(&journal->root);
    ip_text_free(&journal->settings);
    ip_text_free(&journal->opening);
    ip_text_free(&journal->closing);
    ip_arena_free(&journal->arena);
    free(journal->found);
    journal->setup = NULL;
}
