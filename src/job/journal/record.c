#include "job/journal/record.h"

size_t ip_record_pictures(const ip_record *record) {
    size_t made = record->page_count == 0;
    for (int i = 0; i < record->page_count; i++)
        made += !ip_record_has_cause(&record->pages[i]);
    return made;
}

bool ip_next_output_file(const ip_record *record, ip_output_file *file) {
    if (!record || !record->numbered)
        return file->next++ == 0;
    file->offset += file->page ? file->page->output_size : 0;
    while (file->next < record->page_count)
        if (!ip_record_has_cause(file->page = &record->pages[file->next++]))
            return true;
    return false;
}

static bool hold_text(ip_arena *arena, const char **text) {
    return !*text || (*text = ip_arena_copy_string(arena, *text));
}

static bool hold_fields(ip_record *record, ip_arena *arena) {
    ip_outcome *outcome = &record->outcome;
    bool held = hold_text(arena, &record->output) && hold_text(arena, &record->cause) &&
                hold_text(arena, &record->duplicate_of) && hold_text(arena, &record->format) &&
                hold_text(arena, &outcome->source.format) && hold_text(arena, &outcome->drawn);
    for (int slot = 0; held && slot < outcome->measurement_count; slot++) {
        const uint64_t **words = &outcome->measurements[slot].words;
        held = (*words = ip_arena_copy(arena, *words, outcome->word_counts[slot] * sizeof **words)) != NULL;
    }
    return held;
}

static bool hold_each(ip_record **records, int count, ip_arena *arena) { // NOLINT(misc-no-recursion)
    bool held = count == 0 || (*records = ip_arena_copy(arena, *records, (size_t)count * sizeof **records));
    for (int i = 0; held && i < count; i++)
        held = ip_record_hold(&(*records)[i], arena);
    return held;
}

bool ip_record_hold(ip_record *record, ip_arena *arena) { // NOLINT(misc-no-recursion)
    return hold_fields(record, arena) && hold_each(&record->outputs, record->output_count, arena) &&
           hold_each(&record->pages, record->page_count, arena);
}
