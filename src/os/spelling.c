#include "os/spelling.h"

#include "os/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

static locale_t utf8;

static void load_utf8(void) {
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

// A byte that is no UTF-8 stands for itself, above all letters.
static uint32_t next_folded(const char **at) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    uint32_t byte = (uint8_t) * (*at)++;
    if (byte < 0x80)
        return byte - 'a' < 26 ? byte - 'a' + 'A' : byte;
    pthread_once(&once, load_utf8);
    locale_t before = uselocale(utf8);
    wchar_t letter;
    size_t size = mbrtowc(&letter, *at - 1, strnlen(*at - 1, MB_LEN_MAX), &(mbstate_t){0});
    uint32_t folded = size <= MB_LEN_MAX ? towupper((wint_t)letter) : byte << 24;
    uselocale(before);
    *at += size <= MB_LEN_MAX ? size - 1 : 0;
    return folded;
}

uint64_t ip_hash_folded(const char *name) {
    uint64_t hash = 0;
    while (*name)
        hash = (hash ^ next_folded(&name)) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 29 ^ hash >> 47;
}

bool ip_same_folded(const char *a, const char *b) {
    while (*a && *b)
        if (next_folded(&a) != next_folded(&b))
            return false;
    return *a == *b;
}

bool ip_folds_case(const char *folder) { // NOLINT(misc-no-recursion)
    char lower[PATH_MAX], upper[PATH_MAX];
    if (snprintf(lower, sizeof lower, "%s/.imgpipe-case-%d", folder, (int)getpid()) >= PATH_MAX ||
        snprintf(upper, sizeof upper, "%s/.imgpipe-CASE-%d", folder, (int)getpid()) >= PATH_MAX)
        return false;
    int probe = openat(AT_FDCWD, lower, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (probe < 0)
        return errno == ENOENT && ip_parent_of(folder, upper) && strcmp(upper, folder) != 0 && ip_folds_case(upper);
    ip_close(&probe);
    struct stat status;
    bool folds = stat(upper, &status) == 0;
    unlinkat(AT_FDCWD, lower, 0);
    return folds;
}

// Listing a folder is slow, and needless where the name in another case leads nowhere.
static bool may_be_misspelled(char *path, char *name) {
    bool foreign = false;
    for (char *at = name; *at; at++) {
        foreign = foreign || (uint8_t)*at >= 0x80;
        if ((unsigned)((*at | 0x20) - 'a') >= 26)
            continue;
        struct stat status;
        *at ^= 0x20;
        bool found = lstat(path, &status) == 0;
        *at ^= 0x20;
        return found;
    }
    return foreign;
}

// `path` ends in `name`.
static void spell_as_listed(char *path, char *name) {
    char parent[PATH_MAX], listed[NAME_MAX + 1] = "";
    DIR *folder = may_be_misspelled(path, name) && ip_parent_of(path, parent) ? opendir(parent) : NULL;
    if (!folder)
        return;
    const struct dirent *entry;
    while ((entry = readdir(folder)) && strcmp(entry->d_name, name) != 0)
        if (ip_same_folded(entry->d_name, name))
            memcpy(listed, entry->d_name, strlen(entry->d_name) + 1);
    if (!entry && *listed && (size_t)(name - path) + strlen(listed) < PATH_MAX)
        memcpy(name, listed, strlen(listed) + 1);
    closedir(folder);
}

bool ip_true_path(const char *path, char spelled[PATH_MAX]) {
    char real[PATH_MAX];
    if (!realpath(path, real))
        return false;
    memcpy(spelled, "/", 2);
    size_t length = 0;
    for (char *rest, *part = strtok_r(real, "/", &rest); part; part = strtok_r(NULL, "/", &rest)) {
        errno = ENAMETOOLONG;
        if ((size_t)snprintf(spelled + length, PATH_MAX - length, "/%s", part) >= PATH_MAX - length)
            return false;
        spell_as_listed(spelled, spelled + length + 1);
        length = strlen(spelled);
    }
    return true;
}

bool ip_resolve(const char *path, char resolved[PATH_MAX]) { // NOLINT(misc-no-recursion)
    char parent[PATH_MAX];
    if (ip_true_path(path, resolved))
        return true;
    if (errno != ENOENT || !*path || strcmp(path, ".") == 0 || !ip_parent_of(path, parent) ||
        !ip_resolve(parent, resolved))
        return false;
    const char *name = ip_base_name(path);
    size_t length = resolved[1] ? strlen(resolved) : 0;
    if (!*name || strcmp(name, ".") == 0)
        return true;
    errno = ENAMETOOLONG;
    return (size_t)snprintf(resolved + length, PATH_MAX - length, "/%s", name) < PATH_MAX - length;
}

bool ip_is_same_file(const char *a, const char *b) {
    struct stat first, second;
    if (stat(a, &first) != 0 || stat(b, &second) != 0 || first.st_dev != second.st_dev)
        return false;
    if (first.st_ino == second.st_ino)
        return true;
    char spelled[2][PATH_MAX];
    return first.st_size == second.st_size && ip_modified_at(&first) == ip_modified_at(&second) &&
           ip_true_path(a, spelled[0]) && ip_true_path(b, spelled[1]) && strcmp(spelled[0], spelled[1]) == 0;
}
