// Small file-system helpers. Those without an ip_error leave the cause in errno.
#pragma once

#include "core/error.h"
#include "core/text.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#define IP_STATE_FOLDER ".imgpipe"

// ".", ".." and the state folder: the entries of a folder that are not the user's.
bool ip_is_plumbing(const char *name);

// A name made safe for a terminal, and short enough that two fit a message.
typedef struct ip_shown_name {
    char text[400];
} ip_shown_name;

ip_shown_name ip_shown(const char *name);

// "cannot VERB NAME: CAUSE", from errno.
void ip_set_system_error(ip_error *error, ip_error_kind kind, const char *verb, const char *name);
#define ip_fail_system(error, kind, verb, name) (ip_set_system_error(error, kind, verb, name), false)
#define ip_fail_writing(error, name) ip_fail_system(error, IP_ERROR_OUTPUT, "write", name)

const char *ip_base_name(const char *path);
// By their spelling alone. `container`, a folder or an archive, has no slash at its end.
bool ip_lies_in(const char *path, const char *container);
// The folder that holds `path`: "." for a bare name. False when it is too long.
bool ip_parent_of(const char *path, char parent[PATH_MAX]);
// A link counts, wherever it leads.
bool ip_name_is_taken(int folder, const char *name);
bool ip_same_inode(const struct stat *a, const struct stat *b);
uint64_t ip_modified_at(const struct stat *status); // nanoseconds since 1970
uint64_t ip_changed_at(const struct stat *status);  // of its inode, which no program can set
bool ip_set_modified(int file, uint64_t modified);
uint64_t ip_wall_clock(void);

// Opens the folder `path` below `base` for use with the *at calls; with `create`, makes it and its parents first.
int ip_open_folder(int base, const char *path, bool create);
bool ip_sync_folder(int folder);
// And those above it, any of which may be new.
bool ip_sync_with_parents(int folder);
// Closes a descriptor unless it is -1, sets it to -1 and keeps errno.
void ip_close(int *descriptor);

// Opens a regular file to read it. Fails with IP_ERROR_INPUT and a message that leaves the name to the caller.
int ip_open_regular(const char *path, struct stat *status, ip_error *error);
void ip_explain_unopened(const char *path, int cause, ip_error *error);

// Once a process has threads, Linux stalls it for some 15 ms at each doubling of that table.
void ip_grow_descriptor_table(void);

// A file without a name, of which a kill leaves nothing. Not every file system has them.
int ip_open_unnamed(int folder);
// The ways in which a file system says that it cannot make or link such a file.
bool ip_means_unsupported(int cause);
// Through /proc, which needs no privilege on any kernel. It never replaces a file.
bool ip_link_unnamed(int file, int folder, const char *name);

enum { IP_MAX_PARTS = 4 };

bool ip_write_parts(int descriptor, const ip_bytes *parts, int count);
bool ip_write_text(int descriptor, const ip_text *text);
bool ip_write_at(int descriptor, ip_bytes bytes, uint64_t offset);
bool ip_read_at(int descriptor, void *bytes, size_t size, uint64_t offset); // an early end is EIO
size_t ip_parts_size(const ip_bytes *parts, int count);

// Locks a whole file until it is closed: F_WRLCK alone, F_RDLCK shared. False when another process is in the way. On a
// file system without locks it always succeeds.
bool ip_try_lock(int descriptor, short type);
bool ip_is_locked(int descriptor);
