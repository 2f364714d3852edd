// Reads a tar or a zip, entry by entry. A failure is IP_ERROR_INPUT with the bare cause.
#pragma once

#include "job/source/archive/library.h"
#include "job/source/archive/supply.h"

typedef enum ip_entry_type {
    IP_ENTRY_END, // of the archive
    IP_ENTRY_FILE,
    IP_ENTRY_FOLDER,
    IP_ENTRY_LINK,
    IP_ENTRY_SPECIAL
} ip_entry_type;

typedef struct ip_entry {
    ip_entry_type type;
    const char *name; // until the next entry
    uint64_t size, modified;
    bool lies_open; // its bytes are in the file as they are, at `offset`
    uint64_t offset;
} ip_entry;

// Set up the supply, and zero the rest.
typedef struct ip_archive_reader {
    ip_supply supply;
    bool is_zip;

    const ip_libarchive *library;
    struct archive *archive;
    uint64_t unread, end_of_entries;
} ip_archive_reader;

bool ip_archive_open(ip_archive_reader *reader, ip_error *error);
bool ip_archive_next(ip_archive_reader *reader, ip_entry *entry, ip_error *error);
// So many more of the entry's bytes. With its last, its checksum is checked.
bool ip_archive_read(ip_archive_reader *reader, uint8_t *room, size_t size, ip_error *error);
void ip_archive_close(ip_archive_reader *reader);
