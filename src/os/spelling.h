// One file under several names: through links, and in another letter case where the file system folds that.
#pragma once

#include "core/portable.h"

#include <limits.h>

// These two ignore letter case.
uint64_t ip_hash_folded(const char *name);
bool ip_same_folded(const char *a, const char *b);

// Whether new files in the folder would ignore it too. For a folder that is yet to be made, the one above it answers.
// It makes a hidden file there for a moment, since nothing else tells.
bool ip_folds_case(const char *folder);

// As realpath, with each part spelled as its folder lists it.
bool ip_true_path(const char *path, char spelled[PATH_MAX]);

// The same for a path whose end may not exist yet.
bool ip_resolve(const char *path, char resolved[PATH_MAX]);

// Some FUSE drivers give each spelling of a name an inode of its own, so the inode alone does not tell.
bool ip_is_same_file(const char *a, const char *b);
