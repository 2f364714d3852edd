// A file that the user named: a picture, a report or a plot. It gets its name when it is whole. Standard output, a pipe
// or a device is written directly.
#pragma once

#include "os/files.h"

// Zeroed, it is closed.
typedef struct ip_output {
    bool open, borrowed;
    bool has_temporary_name;
    int descriptor;
    int folder; // -1 when it is written directly
    const char *path;
    char name[NAME_MAX + 1], temporary[32];
} ip_output;

bool ip_is_stream(const char *path);
// As /dev/fd/3 does.
bool ip_names_descriptor(const char *path);

// Whole files need unnamed ones or renaming. Where the folder lacks the first, this tries the second on a file called
// `probe`, and fails with the cause before any work is spent.
bool ip_check_renames(int folder, const char *probe, const char *folder_path, ip_error *error);

bool ip_output_open(ip_output *output, const char *path, int standard_output, ip_error *error);
bool ip_output_commit(ip_output *output, bool sync, ip_error *error);
// Removes what was not committed.
void ip_output_close(ip_output *output);

bool ip_output_save(const char *path, int standard_output, const ip_bytes *parts, int count, bool sync,
                    ip_error *error);

// Gives a new file the permissions and attributes, and where allowed the owner, of the one that it will replace.
void ip_inherit_permissions(int file, int folder, const char *name);
