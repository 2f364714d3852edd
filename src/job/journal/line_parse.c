#include "job/journal/line.h"
#include "job/journal/line_syntax.h"
#include "os/files.h"

#include <stdlib.h>
#include <string.h>

// A mistake sticks in `damaged`, after which every field reads as its lowest value.
typedef struct reader {
    const char *at, *end;
    ip_arena *arena;
    bool damaged, out_of_memory;
} reader;

static bool has_word(reader *line) {
    line->damaged = line->damaged || line->end - line->at < 2 || line->at[0] != ' ' || line->at[1] == ' ';
    return !line->damaged;
}

static ip_bytes next_word(reader *line) {
    if (!has_word(line))
        return (ip_bytes){0};
    const char *word = line->at + 1, *space = memchr(word, ' ', (size_t)(line->end - word));
    line->at = space ? space : line->end;
    return (ip_bytes){(const uint8_t *)word, (size_t)(line->at - word)};
}

// Most of a line is numbers, and a job waits while its archives' rows are read back. So this takes one pass.
static uint64_t next_in_range(reader *line, uint64_t low, uint64_t high) {
    if (!has_word(line))
        return low;
    const char *at = line->at + 1, *end = line->end;
    uint64_t value = 0;
    bool is_number = true;
    for (; at < end && *at != ' '; at++) {
        unsigned digit = (unsigned)*at - '0';
        is_number &= digit <= 9 && (value < UINT64_MAX / 10 || (value == UINT64_MAX / 10 && digit <= UINT64_MAX % 10));
        value = value * 10 + digit;
    }
    line->at = at;
    line->damaged = !is_number || value < low || value > high;
    return line->damaged ? low : value;
}

static uint64_t next_number(reader *line) {
    return next_in_range(line, 0, UINT64_MAX);
}

static void *take(reader *line, size_t size) {
    void *memory = ip_arena_take(line->arena, size);
    if (!memory)
        line->damaged = line->out_of_memory = true;
    return memory;
}

static int hex_value(uint8_t digit) {
    const char *found = digit ? strchr(hex_digits, digit) : NULL;
    return found ? (int)(found - hex_digits) : -256;
}

static const char *next_name(reader *line) {
    ip_bytes word = next_word(line);
    char *name = take(line, word.size + 1), *end = name;
    if (!name)
        return NULL;
    bool damaged = line->damaged;
    for (size_t i = 0; i < word.size && !damaged; i++) {
        int byte = word.data[i];
        if (byte == '%') {
            byte = i + 2 < word.size ? 16 * hex_value(word.data[i + 1]) + hex_value(word.data[i + 2]) : 0;
            i += 2;
        }
        damaged = byte <= 0;
        *end++ = (char)byte;
    }
    *end = '\0';
    line->damaged = damaged;
    return name;
}

static const char *next_optional_name(reader *line) {
    const char *name = next_name(line);
    return name && strcmp(name, "-") != 0 ? name : NULL;
}

static ip_record_type next_type(reader *line) {
    ip_bytes word = next_word(line);
    for (size_t type = 0; word.data && type < IP_COUNT_OF(type_names); type++)
        if (strlen(type_names[type]) == word.size && memcmp(type_names[type], word.data, word.size) == 0)
            return (ip_record_type)type;
    line->damaged = true;
    return IP_RECORD_START;
}

static void read_outcome(reader *line, ip_outcome *outcome) {
    outcome->shape.width = (int)next_in_range(line, 1, IP_MAX_SIDE);
    outcome->shape.height = (int)next_in_range(line, 1, IP_MAX_SIDE);
    outcome->shape.channels = (int)next_in_range(line, 1, IP_MAX_CHANNELS);
    outcome->shape.sample = (ip_sample)next_in_range(line, IP_U8, IP_U16);
    outcome->shape.layout = (ip_layout)next_in_range(line, IP_INTERLEAVED, IP_PLANAR);
    outcome->notes = (uint32_t)next_in_range(line, 0, UINT32_MAX);
    outcome->ran.decode = (ip_place)next_in_range(line, IP_RAN_NOWHERE, IP_RAN_ON_GPU);
    outcome->ran.stages = (ip_place)next_in_range(line, IP_RAN_NOWHERE, IP_RAN_ON_GPU);
    outcome->ran.encode = (ip_place)next_in_range(line, IP_RAN_NOWHERE, IP_RAN_ON_GPU);
    outcome->measurement_count = (int)next_in_range(line, 0, IP_MAX_REPORTS);
    for (int slot = 0; slot < outcome->measurement_count; slot++) {
        int kind = (int)next_in_range(line, 1, IP_MEASUREMENT_KINDS) - 1;
        size_t count = next_in_range(line, 0, (size_t)(line->end - line->at) / 2);
        uint64_t *words = take(line, count * sizeof *words);
        for (size_t i = 0; words && i < count; i++)
            words[i] = next_number(line);
        outcome->measurements[slot] = ip_measurement_of_kind(words, kind);
        outcome->word_counts[slot] = count;
    }
}

// To the first release, any words after the measurements were a later one's. So others than these do no damage.
static void read_origin(reader *line, ip_outcome *outcome) {
    if (line->damaged)
        return;
    outcome->source.format = next_name(line);
    outcome->source.width = (int)next_in_range(line, 0, IP_MAX_SIDE);
    outcome->source.height = (int)next_in_range(line, 0, IP_MAX_SIDE);
    outcome->source.orientation = (int)next_in_range(line, 1, 8);
    uint64_t geometry[GEOMETRY_WORDS];
    for (int i = 0; i < GEOMETRY_WORDS; i++)
        geometry[i] = next_number(line);
    memcpy(&outcome->geometry, geometry, sizeof geometry);
    outcome->drawn = next_optional_name(line);
    if (line->damaged)
        outcome->source.format = outcome->drawn = NULL;
    line->damaged = false;
}

// Only the record of a listed output, or one with pages, goes on so, and any other words there do no damage either.
static void read_format(reader *line, ip_record *record) {
    if (line->damaged || line->at == line->end || !(ip_record_has_cause(record) || record->outcome.source.format))
        return;
    const char *format = next_optional_name(line);
    record->format = line->damaged ? NULL : format;
    line->damaged = false;
}

static void read_pages(reader *line, ip_record *record) {
    size_t length = strlen(PAGES_WORD " ");
    if (line->damaged || (size_t)(line->end - line->at) < length || memcmp(line->at, PAGES_WORD " ", length) != 0)
        return;
    line->at += length - 1;
    record->page = (int)next_in_range(line, 0, IP_MAX_PAGES);
    record->numbered = next_in_range(line, 0, 1);
    int count = (int)next_in_range(line, 0, ip_min_size(IP_MAX_PAGES, (size_t)(line->end - line->at) / 8));
    record->pages = count ? take(line, (size_t)count * sizeof *record) : NULL;
    while (record->pages && record->page_count < count) {
        ip_record *page = &record->pages[record->page_count++];
        *page = (ip_record){.page = (int)next_in_range(line, 1, IP_MAX_PAGES)};
        page->output_size = next_number(line);
        page->output_digest = next_number(line);
        page->cause = next_optional_name(line);
        page->type = page->cause ? IP_RECORD_DROPPED : IP_RECORD_WROTE;
        if (!page->cause) {
            read_outcome(line, &page->outcome);
            read_origin(line, &page->outcome);
        }
    }
}

static bool checksum_agrees(const char *line, size_t length) {
    char expected[CHECKSUM_DIGITS];
    if (length <= BODY_START)
        return false;
    write_checksum(expected, line + BODY_START, length - BODY_START);
    return memcmp(expected, line, CHECKSUM_DIGITS) == 0;
}

bool ip_record_parse(const char *line, size_t length, ip_arena *arena, ip_record *record, ip_error *error) {
    if (!checksum_agrees(line, length))
        return ip_fail(error, IP_ERROR_INPUT, "a line of the journal is torn");
    reader fields = {.at = line + CHECKSUM_DIGITS, .end = line + length, .arena = arena};
    *record = (ip_record){.type = next_type(&fields)};
    record->time = next_number(&fields);
    record->settings_id = next_number(&fields);
    record->name = next_name(&fields);
    uint64_t *numbers[] = {&record->index,        &record->input_size,     &record->input_modified,
                           &record->input_digest, &record->output_size,    &record->output_digest,
                           &record->output_inode, &record->output_modified};
    for (size_t i = 0; i < IP_COUNT_OF(numbers); i++)
        *numbers[i] = next_number(&fields);
    if (ip_record_has_outcome(record)) {
        read_outcome(&fields, &record->outcome);
        read_origin(&fields, &record->outcome);
    }
    if (record->type == IP_RECORD_PACKED)
        record->output = next_name(&fields);
    if (ip_record_has_cause(record)) {
        record->cause = next_name(&fields);
        record->duplicate_of = next_optional_name(&fields);
    }
    read_format(&fields, record);
    read_pages(&fields, record);
    if (fields.out_of_memory)
        return ip_fail_memory(error);
    return !fields.damaged || ip_fail(error, IP_ERROR_INPUT, "a line of the journal is damaged");
}

bool ip_record_peek_type(const char *line, size_t length, ip_record_type *type) {
    if (length <= BODY_START)
        return false;
    reader fields = {.at = line + CHECKSUM_DIGITS, .end = line + length};
    *type = next_type(&fields);
    return !fields.damaged;
}

// A first line that was cut short or damaged says nothing against the records after it.
bool ip_check_journal_version(const char *line, const char *path, ip_error *error) {
    size_t magic = strlen(IP_JOURNAL_MAGIC);
    bool later = ip_starts_with(line, IP_JOURNAL_MAGIC) && strtol(line + magic, NULL, 10) > 1;
    return !later ||
           ip_fail(error, IP_ERROR_USAGE, "%s was written by a later release of imgpipe; use that one, or delete it",
                   ip_shown(path).text);
}
