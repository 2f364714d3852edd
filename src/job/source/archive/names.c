#include "job/source/archive/names.h"

#include "os/files.h"

#include <strings.h>

static const struct suffix {
    const char *text;
    ip_archive_kind kind;
} suffixes[] = {{".tar", IP_ARCHIVE_TAR},       {".tar.gz", IP_ARCHIVE_TAR_GZIP},
                {".tgz", IP_ARCHIVE_TAR_GZIP},  {".tar.bz2", IP_ARCHIVE_TAR_BZIP2},
                {".tar.xz", IP_ARCHIVE_TAR_XZ}, {".tar.zst", IP_ARCHIVE_TAR_ZSTD},
                {".zip", IP_ARCHIVE_ZIP},       {"", IP_NO_ARCHIVE}};

static const struct suffix *suffix_of(const char *path) {
    const char *name = ip_base_name(path);
    size_t length = strlen(name);
    const struct suffix *suffix = suffixes;
    while (suffix->kind &&
           (length <= strlen(suffix->text) || strcasecmp(name + length - strlen(suffix->text), suffix->text) != 0))
        suffix++;
    return suffix;
}

ip_archive_kind ip_archive_kind_of(const char *path) {
    return suffix_of(path)->kind;
}

size_t ip_archive_suffix_length(const char *path) {
    return strlen(suffix_of(path)->text);
}

static bool has_at(ip_bytes bytes, size_t offset, const char *mark) {
    return bytes.size >= offset + strlen(mark) && memcmp(bytes.data + offset, mark, strlen(mark)) == 0;
}

bool ip_starts_like_tar(ip_bytes start) {
    return has_at(start, 257, "ustar") || has_at(start, 0, "\x1F\x8B\x08") || has_at(start, 0, "BZh") ||
           has_at(start, 0, "\3757zXZ") || has_at(start, 0, "\x28\xB5\x2F\xFD");
}

static size_t key_length(const char *path) {
    return (size_t)(strchrnul(ip_base_name(path), '.') - path);
}

bool ip_same_sample(const char *a, const char *b) {
    size_t length = key_length(a);
    return length == key_length(b) && memcmp(a, b, length) == 0;
}

const char *ip_without_dot_folder(const char *name) {
    while (name[0] == '.' && name[1] == '/')
        name += 2;
    return name;
}

bool ip_has_part(const char *path, const char *part) {
    for (const char *end;; path = end + 1) {
        end = strchrnul(path, '/');
        if ((size_t)(end - path) == strlen(part) && memcmp(path, part, strlen(part)) == 0)
            return true;
        if (!*end)
            return false;
    }
}
