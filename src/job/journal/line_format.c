#include "job/journal/line.h"
#include "job/journal/line_syntax.h"

// A histogram is a thousand numbers, so they are gathered here and not added one by one.
static void add_numbers(ip_text *text, const uint64_t *numbers, size_t count) {
    char block[1024];
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        char digits[20];
        size_t length = 0;
        for (uint64_t rest = numbers[i]; length == 0 || rest; rest /= 10)
            digits[length++] = (char)('0' + rest % 10);
        block[used++] = ' ';
        while (length)
            block[used++] = digits[--length];
        if (i + 1 == count || sizeof block - used <= sizeof digits) {
            ip_text_add_bytes(text, block, used);
            used = 0;
        }
    }
}

#define add_fields(text, ...)                                                                                          \
    add_numbers(text, (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

static void add_name(ip_text *text, const char *name) {
    ip_text_add(text, name && *name ? " " : " -");
    for (const uint8_t *at = (const uint8_t *)name; at && *at;) {
        size_t plain = 0;
        while (at[plain] > ' ' && at[plain] < 0x7F && at[plain] != '%')
            plain++;
        ip_text_add_bytes(text, at, plain);
        at += plain;
        if (*at) {
            ip_text_add_bytes(text, (char[]){'%', hex_digits[*at >> 4], hex_digits[*at & 15]}, 3);
            at++;
        }
    }
}

static void add_outcome(ip_text *text, const ip_outcome *outcome) {
    ip_shape shape = outcome->shape;
    add_fields(text, shape.width, shape.height, shape.channels, shape.sample, shape.layout, outcome->notes,
               outcome->ran.decode, outcome->ran.stages, outcome->ran.encode, outcome->measurement_count);
    for (int slot = 0; slot < outcome->measurement_count; slot++) {
        add_fields(text, ip_measurement_kind(outcome->measurements[slot]) + 1, outcome->word_counts[slot]);
        add_numbers(text, outcome->measurements[slot].words, outcome->word_counts[slot]);
    }
    if (!outcome->source.format)
        return;
    uint64_t geometry[GEOMETRY_WORDS];
    memcpy(geometry, &outcome->geometry, sizeof geometry);
    add_name(text, outcome->source.format);
    add_fields(text, outcome->source.width, outcome->source.height, outcome->source.orientation);
    add_numbers(text, geometry, GEOMETRY_WORDS);
    add_name(text, outcome->drawn);
}

static void add_pages(ip_text *text, const ip_record *record) {
    ip_text_add(text, PAGES_WORD);
    add_fields(text, record->page, record->numbered, record->page_count);
    for (int i = 0; i < record->page_count; i++) {
        const ip_record *page = &record->pages[i];
        add_fields(text, page->page, page->output_size, page->output_digest);
        add_name(text, page->cause);
        if (!page->cause)
            add_outcome(text, &page->outcome);
    }
}

void ip_record_format(const ip_record *record, ip_text *text) {
    size_t start = text->length;
    ip_text_add(text, "00000000 ");
    ip_text_add(text, type_names[record->type]);
    add_fields(text, record->time, record->settings_id);
    add_name(text, record->name);
    add_fields(text, record->index, record->input_size, record->input_modified, record->input_digest,
               record->output_size, record->output_digest, record->output_inode, record->output_modified);
    if (ip_record_has_outcome(record))
        add_outcome(text, &record->outcome);
    if (record->type == IP_RECORD_PACKED)
        add_name(text, record->output);
    if (ip_record_has_cause(record)) {
        add_name(text, record->cause);
        add_name(text, record->duplicate_of);
    }
    bool has_pages = record->page || record->page_count;
    if (record->format || has_pages)
        add_name(text, record->format);
    if (has_pages)
        add_pages(text, record);
    if (!text->failed)
        write_checksum(text->data + start, text->data + start + BODY_START, text->length - start - BODY_START);
    ip_text_add(text, "\n");
}
