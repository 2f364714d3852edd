#include "job/journal/compact.h"

#include "core/array.h"
#include "core/index.h"
#include "job/journal/line.h"
#include "os/files.h"

#include <unistd.h>

// Waiting for this growth keeps the cost of all compacting in proportion to all that was written.
enum { SMALL_JOURNAL = 256 << 10, GROWTH = 3, BLOCK_BYTES = 256 << 10 };

bool ip_journal_wants_compacting(int file) {
    char start[256] = "";
    struct stat status;
    if (fstat(file, &status) != 0 || pread(file, start, sizeof start - 1, 0) <= 0)
        return false;
    if (!ip_starts_with(start, IP_JOURNAL_HEAD))
        return true;
    const char *line = start + strlen(IP_JOURNAL_HEAD);
    ip_arena arena = {0};
    ip_record record;
    ip_error ignored;
    bool compacted =
        ip_record_parse(line, strcspn(line, "\n"), &arena, &record, &ignored) && record.type == IP_RECORD_COMPACTED;
    ip_arena_free(&arena);
    return status.st_size > SMALL_JOURNAL && (!compacted || (uint64_t)status.st_size / GROWTH > record.output_size);
}

typedef struct line {
    ip_record_place place;
    uint64_t subject; // of two lines with the same, only the later counts; 0 for a run's start and end
    size_t run;
    bool kept;
} line;

typedef struct lines {
    line *items;
    size_t count;
} lines;

// A replacement stays known for as long as a file with its bytes may turn up.
static uint64_t subject_of(const ip_record *record) {
    if (record->type == IP_RECORD_START || record->type == IP_RECORD_END)
        return 0;
    uint64_t subject = ip_hash_name(record->name) + ip_record_key(record);
    if (record->type == IP_RECORD_IN_PLACE)
        subject += record->output_digest + 3 * record->input_digest;
    if (record->type != IP_RECORD_WROTE)
        subject += record->settings_id + record->type;
    return subject | 1ULL << 63;
}

static bool note_line(void *user, const ip_record *record, ip_record_place place, size_t run, ip_error *error) {
    lines *all = user;
    if (!IP_MAKE_ROOM(all->items, all->count))
        return ip_fail_memory(error);
    all->items[all->count++] = (line){place, subject_of(record), run, false};
    return true;
}

static bool is_superseded(const lines *all, const ip_index *later, uint64_t subject) {
    for (size_t probe = 0, number; ip_index_next(later, subject, &probe, &number);)
        if (all->items[number].subject == subject)
            return true;
    return false;
}

// A run stays with its records. One that did not end stays too, since it may have left outputs that have none.
static bool choose_lines(const ip_journal_reader *reader, lines *all, uint64_t *size, ip_error *error) {
    ip_index later = {0};
    bool *has_records = calloc(reader->run_count + 1, sizeof *has_records);
    bool good = (has_records || ip_fail_memory(error)) && ip_index_create(&later, all->count, error);
    for (size_t i = all->count; good && i-- > 0;) {
        line *item = &all->items[i];
        if (!item->subject || is_superseded(all, &later, item->subject))
            continue;
        ip_index_add(&later, item->subject, i);
        item->kept = has_records[item->run] = true;
    }
    for (size_t i = 0; good && i < all->count; i++) {
        line *item = &all->items[i];
        if (!item->subject)
            item->kept = has_records[item->run] || !reader->runs[item->run].ended ||
                         (reader->runs[item->run].flags & IP_RUN_IN_PLACE);
        *size += item->kept ? item->place.length + 1 : 0;
    }
    ip_index_free(&later);
    free(has_records);
    return good;
}

static bool copy_lines(ip_journal_reader *reader, const lines *all, uint64_t size, int target, ip_error *error) {
    ip_text text = {0};
    ip_text_add(&text, IP_JOURNAL_HEAD);
    ip_record_format(&(ip_record){.type = IP_RECORD_COMPACTED, .output_size = size}, &text);
    bool good = true;
    for (size_t i = 0; good && i < all->count; i++) {
        char *bytes;
        if (!all->items[i].kept || !(good = ip_reader_fetch_line(reader, all->items[i].place, &bytes, error)))
            continue;
        ip_text_add_bytes(&text, bytes, all->items[i].place.length);
        ip_text_add(&text, "\n");
        if (text.length >= BLOCK_BYTES) {
            good = ip_write_text(target, &text) || ip_fail_writing(error, reader->journals->root);
            ip_text_clear(&text);
        }
    }
    good = good && (ip_write_text(target, &text) || ip_fail_writing(error, reader->journals->root));
    ip_text_free(&text);
    return good;
}

bool ip_journal_compact(const char *root, const ip_state_file *file, int target, ip_error *error) {
    ip_journal_reader reader = {0};
    lines all = {0};
    uint64_t size = 0;
    bool good = ip_reader_scan(&reader, root, file, ~IP_RECORD_BIT(IP_RECORD_COMPACTED), note_line, &all, error) &&
                choose_lines(&reader, &all, &size, error) && copy_lines(&reader, &all, size, target, error);
    free(all.items);
    ip_reader_free(&reader);
    return good;
}
