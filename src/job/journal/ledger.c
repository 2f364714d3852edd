#include "job/journal/ledger.h"

#include "core/array.h"
#include "os/spelling.h"

#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

static uint64_t hash_path(const char *root, const char *name) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root[1] ? root : "", name);
    return ip_hash_name(path);
}

uint64_t ip_ledger_name(const ip_ledger *ledger, const char *name) {
    return hash_path(ledger->root, name);
}

static uint64_t hash_file(uint64_t inode, uint64_t modified) {
    uint64_t hash = (inode * 0x9E3779B97F4A7C15U + modified) * 0xFF51AFD7ED558CCDU;
    return hash ^ hash >> 32;
}

static bool add_entry(void *user, const ip_record *record, ip_record_place place, size_t run, ip_error *error) {
    ip_ledger *ledger = user;
    bool original = record->type == IP_RECORD_ORIGINAL;
    if (original && !ledger->reader->runs[run].agrees)
        return true;
    if (!IP_MAKE_ROOM(ledger->entries, ledger->count))
        return ip_fail_memory(error);
    const char *root = ledger->reader->journals[place.file].root;
    ledger->entries[ledger->count++] =
        (ip_ledger_entry){.place = place,
                          .type = record->type,
                          .run = run,
                          .time = record->time,
                          .name = record->type == IP_RECORD_WRITING ? 0 : hash_path(root, record->name),
                          .size = record->output_size,
                          .digest = record->output_digest,
                          .inode = record->output_inode,
                          .modified = record->output_modified,
                          .input_size = record->input_size,
                          .input_digest = record->input_digest};
    return true;
}

bool ip_ledger_is_own(const ip_ledger *ledger, const ip_setup *setup, const ip_past_run *run) {
    const ip_read_journal *journal = &ledger->reader->journals[run->start.file];
    return strcmp(journal->root, ledger->root) == 0 && ip_state_is_owned_by(&journal->file, setup->state_owner);
}

// A loop over single files leaves a journal for each, and its runs would take ever longer if each read all of them.
static bool may_matter(const ip_setup *setup, const ip_state_file *file) {
    return !setup->name || setup->options->resume || ip_state_is_owned_by(file, IP_FOLDER_OWNER) ||
           ip_state_is_owned_by(file, setup->state_owner);
}

// Somebody else's state that cannot be read, as in /tmp, is none of this job's business.
static bool read_folder(ip_ledger *ledger, const ip_setup *setup, const char *root, ip_error *error) {
    char path[PATH_MAX];
    DIR *state = snprintf(path, sizeof path, "%s/" IP_STATE_FOLDER, root) < PATH_MAX ? opendir(path) : NULL;
    if (!state)
        return errno != ENOMEM || ip_fail_memory(error);
    unsigned types =
        IP_RECORD_BIT(IP_RECORD_IN_PLACE) | IP_RECORD_BIT(IP_RECORD_WRITING) | IP_RECORD_BIT(IP_RECORD_ORIGINAL);
    bool good = true;
    for (const struct dirent *entry; good && (entry = readdir(state));) {
        ip_state_file file;
        if (ip_parse_state_name(entry->d_name, &file) && strcmp(file.kind, "journal") == 0 &&
            may_matter(setup, &file) && faccessat(dirfd(state), file.name, R_OK, 0) == 0)
            good = ip_reader_scan(ledger->reader, root, &file, types, add_entry, ledger, error) &&
                   ip_check_cancelled(setup->options, error);
    }
    closedir(state);
    return good;
}

static bool read_above(ip_ledger *ledger, const ip_setup *setup, ip_error *error) {
    char folder[PATH_MAX];
    memcpy(folder, ledger->root, sizeof folder);
    while (read_folder(ledger, setup, folder, error)) {
        char *slash = strrchr(folder, '/');
        if (!folder[1])
            return true;
        slash[slash == folder] = '\0';
    }
    return false;
}

// Sorted paths come folder by folder. One that is read again, from inputs of several places, only repeats its entries.
static bool read_below(ip_ledger *ledger, const ip_setup *setup, ip_error *error) {
    const char *previous = "";
    for (size_t i = 0; !setup->name && i < setup->inputs.count; i++) {
        const char *name = setup->inputs.items[i].relative;
        if (setup->inputs.items[i].action != IP_ACTION_REPLACE_INPUT)
            continue;
        for (const char *slash = name; (slash = strchr(slash, '/')); slash++) {
            char folder[2 * PATH_MAX];
            int length = (int)(slash - name);
            if (strncmp(previous, name, (size_t)length + 1) == 0)
                continue;
            snprintf(folder, sizeof folder, "%s/%.*s", ledger->root[1] ? ledger->root : "", length, name);
            if (!read_folder(ledger, setup, folder, error))
                return false;
        }
        previous = name;
    }
    return true;
}

static int compare(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

// Records of originals come last, where no search by content gets.
static int compare_entries(const void *first, const void *second) {
    const ip_ledger_entry *a = first, *b = second;
    int order = compare(a->type == IP_RECORD_ORIGINAL, b->type == IP_RECORD_ORIGINAL);
    order = order ? order : compare(a->size, b->size);
    order = order ? order : compare(a->digest, b->digest);
    return order ? order : compare(a->time, b->time);
}

bool ip_ledger_read(ip_ledger *ledger, ip_journal_reader *reader, const ip_setup *setup, ip_error *error) {
    *ledger = (ip_ledger){.reader = reader, .first_run = reader->run_count};
    if (!ip_true_path(setup->folder, ledger->root))
        return ip_fail_system(error, IP_ERROR_OUTPUT, "read", setup->folder);
    if (!read_above(ledger, setup, error) || !read_below(ledger, setup, error) ||
        !ip_index_create(&ledger->by_file, ledger->count, error) ||
        !ip_index_create(&ledger->by_name, ledger->count, error))
        return false;
    if (ledger->count)
        qsort(ledger->entries, ledger->count, sizeof *ledger->entries, compare_entries);
    for (size_t i = 0; i < ledger->count; i++) {
        const ip_ledger_entry *entry = &ledger->entries[i];
        ip_index_add(&ledger->by_file, hash_file(entry->inode, entry->modified), i);
        if (entry->name)
            ip_index_add(&ledger->by_name, entry->name, i);
    }
    return true;
}

void ip_ledger_free(ip_ledger *ledger) {
    free(ledger->entries);
    ip_index_free(&ledger->by_file);
    ip_index_free(&ledger->by_name);
}

static ip_ledger_entry *later_of(ip_ledger_entry *latest, ip_ledger_entry *entry, bool original) {
    return (entry->type == IP_RECORD_ORIGINAL) == original && (!latest || entry->time >= latest->time) ? entry : latest;
}

ip_ledger_entry *ip_ledger_by_file(const ip_ledger *ledger, const struct stat *file, bool original) {
    ip_ledger_entry *latest = NULL;
    uint64_t modified = ip_modified_at(file), hash = hash_file(file->st_ino, modified);
    for (size_t probe = 0, number; ip_index_next(&ledger->by_file, hash, &probe, &number);) {
        ip_ledger_entry *entry = &ledger->entries[number];
        if (entry->inode == file->st_ino && entry->modified == modified && entry->size == (uint64_t)file->st_size)
            latest = later_of(latest, entry, original);
    }
    return latest;
}

ip_ledger_entry *ip_ledger_by_name(const ip_ledger *ledger, uint64_t name, bool original) {
    ip_ledger_entry *latest = NULL;
    for (size_t probe = 0, number; ip_index_next(&ledger->by_name, name, &probe, &number);)
        if (ledger->entries[number].name == name)
            latest = later_of(latest, &ledger->entries[number], original);
    return latest;
}

// The last entry that comes before such a one, or NULL.
static ip_ledger_entry *last_before(const ip_ledger *ledger, uint64_t size, uint64_t digest, uint64_t time) {
    ip_ledger_entry limit = {.type = IP_RECORD_IN_PLACE, .size = size, .digest = digest, .time = time};
    size_t low = 0;
    for (size_t high = ledger->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_entries(&ledger->entries[middle], &limit) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && ledger->entries[low - 1].size == size ? &ledger->entries[low - 1] : NULL;
}

ip_ledger_entry *ip_ledger_by_digest(const ip_ledger *ledger, uint64_t size, uint64_t digest, uint64_t before) {
    ip_ledger_entry *entry = last_before(ledger, size, digest, before);
    return entry && entry->digest == digest ? entry : NULL;
}

bool ip_ledger_has_size(const ip_ledger *ledger, uint64_t size) {
    return last_before(ledger, size, UINT64_MAX, UINT64_MAX) != NULL;
}
