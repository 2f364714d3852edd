// The rows of an output archive, as records in a file of the state folder. They wait there until the archive is whole,
// and a resumed job reads them again.
#pragma once

#include "job/journal/journal.h"

// What the roll of an input archive goes by: its output's name, or in a stack both their names.
enum { IP_ROLL_NAME_SIZE = PATH_MAX + NAME_MAX + 1 };
const char *ip_roll_name(const ip_setup *setup, const ip_input *archive, char name[IP_ROLL_NAME_SIZE]);

// Below the state folder: archives/HASH.KIND, after the output's name.
typedef struct ip_roll_path {
    char text[48];
} ip_roll_path;

ip_roll_path ip_roll_path_of(const char *output, const char *kind);

// Zeroed, it is closed.
typedef struct ip_roll {
    const ip_journal *journal;
    ip_roll_path path, temporary;
    int file;
    uint64_t size;
    ip_text lines;
} ip_roll;

// While it is open, no other process can begin the same output.
bool ip_roll_open(ip_roll *roll, const ip_journal *journal, const char *output, ip_error *error);
bool ip_roll_add(ip_roll *roll, const ip_record *row, ip_error *error);
bool ip_roll_clear(ip_roll *roll, ip_error *error);
bool ip_roll_commit(ip_roll *roll, ip_error *error);
void ip_roll_close(ip_roll *roll);

// Whether the output's roll is the one that its record was written with.
bool ip_roll_is_whole(const ip_journal *journal, const char *output, const ip_record *archive);

typedef bool ip_row_visitor(void *user, ip_record *row, ip_error *error);
bool ip_roll_read(const ip_journal *journal, const char *output, ip_row_visitor *visit, void *user, ip_error *error);
