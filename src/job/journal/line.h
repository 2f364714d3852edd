// One line of a journal. docs/internals/journal.md has the format, which every later release must still read.
#pragma once

#include "job/journal/record.h"

#define IP_JOURNAL_MAGIC "imgpipe journal "
#define IP_JOURNAL_HEAD IP_JOURNAL_MAGIC "1\n"

// Appends a line with its newline.
void ip_record_format(const ip_record *record, ip_text *text);

// Parses a line without its newline into memory from the arena. Fails with IP_ERROR_INPUT for a torn or damaged line.
bool ip_record_parse(const char *line, size_t length, ip_arena *arena, ip_record *record, ip_error *error);

// Tells the type alone, without checking the line.
bool ip_record_peek_type(const char *line, size_t length, ip_record_type *type);

// Refuses the first line of a later release's journal.
bool ip_check_journal_version(const char *line, const char *path, ip_error *error);
