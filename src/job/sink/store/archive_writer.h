// Writes a tar or a zip whose bytes follow from its members' names and contents alone. Failures leave errno.
#pragma once

#include "job/source/archive/library.h"
#include "job/source/archive/names.h"

// Zeroed, it is closed.
typedef struct ip_archive_writer {
    const ip_libarchive *library;
    struct archive *archive;
    struct archive_entry *entry;
    bool is_zip;
    uint64_t unwritten; // of the member in hand
} ip_archive_writer;

bool ip_archive_start(ip_archive_writer *writer, const ip_libarchive *library, int descriptor, ip_archive_kind kind);

typedef enum ip_content { IP_CONTENT_FOLDER, IP_CONTENT_COMPRESSED, IP_CONTENT_PLAIN } ip_content;

// `modified` is NULL for the fixed date.
bool ip_archive_add(ip_archive_writer *writer, const char *name, uint64_t size, ip_content content,
                    const uint64_t *modified);
bool ip_archive_write(ip_archive_writer *writer, ip_bytes bytes);
bool ip_archive_finish(ip_archive_writer *writer);
void ip_archive_writer_free(ip_archive_writer *writer);
