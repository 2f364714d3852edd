// An output that was made in the state folder, as a file or a tree of them, and gets its place when it is whole.
// Failures leave errno.
#pragma once

#include "job/journal/journal.h"

// Makes a file below a staged folder, with the folders above it. Gives its descriptor, or -1.
int ip_stage_file(const char *staged, const char *name);

// `name` is below the output folder. A tree joins a folder that is there. Without `replaces`, a file that exists must
// have the same bytes, or this fails with EEXIST. No link is followed.
bool ip_publish_staged(const ip_journal *journal, const char *staged, const char *name, bool replaces);

// It need not exist.
bool ip_remove_staged(const char *staged);
