// What the names of archives and of their members tell.
#pragma once

#include "core/portable.h"

typedef enum ip_archive_kind {
    IP_NO_ARCHIVE,
    IP_ARCHIVE_TAR,
    IP_ARCHIVE_TAR_GZIP,
    IP_ARCHIVE_TAR_BZIP2,
    IP_ARCHIVE_TAR_XZ,
    IP_ARCHIVE_TAR_ZSTD,
    IP_ARCHIVE_ZIP,
} ip_archive_kind;

// By the suffix, in any letter case.
ip_archive_kind ip_archive_kind_of(const char *path);
size_t ip_archive_suffix_length(const char *path);

// Whether a stream that starts so is a tar, or compressed as one may be.
enum { IP_TAR_TELLING_BYTES = 512 };
bool ip_starts_like_tar(ip_bytes start);

// WebDataset's rule: the paths agree up to the first dot of the file name.
bool ip_same_sample(const char *a, const char *b);

// Past any leading "./", which `tar -C folder .` gives every name.
const char *ip_without_dot_folder(const char *name);

// Whether a folder or the file in the path has this very name.
bool ip_has_part(const char *path, const char *part);
