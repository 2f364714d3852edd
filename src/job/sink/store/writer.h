// Writes a folder's outputs, each whole or not at all, and keeps the journal. Every worker has its own writer.
#pragma once

#include "job/journal/journal.h"
#include "job/sink/payload.h"
#include "job/source/sidecars.h"

// From the fastest to the one that works everywhere. A writer moves on when the file system refuses a way.
typedef enum ip_write_way {
    IP_LINK_DESCRIPTOR, // an unnamed file, linked by its descriptor
    IP_LINK_PROC,       // the same through /proc, which needs no privilege on older kernels
    IP_RENAME_FROM_STATE,
    IP_RENAME_BESIDE, // for a folder on another file system than the state
} ip_write_way;

typedef struct ip_writer {
    const ip_journal *journal;
    ip_write_way way;
    char temporary[IP_STATE_NAME_SIZE];
    int folder; // of the last output
    char folder_name[PATH_MAX];
    const ip_input *accompanied; // the last whose sidecars it has written
    ip_held_lines lines;         // for the journal
} ip_writer;

void ip_writer_start(ip_writer *writer, const ip_journal *journal, int number);

// `record` brings the outcome, and the input's size and date. IP_ERROR_INPUT fails this output alone.
bool ip_writer_write(ip_writer *writer, const ip_input *input, int number, const ip_payload *file, ip_record *record,
                     ip_error *error);

// A file that goes with an output, and has no record. One with the same bytes may be there already.
bool ip_writer_copy(ip_writer *writer, const ip_sidecar *sidecar, ip_error *error);

bool ip_writer_flush(ip_writer *writer, ip_error *error);
void ip_writer_free(ip_writer *writer);

// From errno, for a name below the output folder: IP_ERROR_INPUT where the name is at fault. Always false.
bool ip_explain_unwritten(const ip_setup *setup, const char *name, ip_error *error);
