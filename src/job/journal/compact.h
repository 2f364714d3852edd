// A journal outlives its runs, so now and then the records that later ones have made needless are left out of it.
#pragma once

#include "job/journal/reader.h"

// Whether the open journal has grown enough since it was last compacted, or has no proper first line.
bool ip_journal_wants_compacting(int file);

// Writes what still counts of a journal below `root` to `target`.
bool ip_journal_compact(const char *root, const ip_state_file *file, int target, ip_error *error);
