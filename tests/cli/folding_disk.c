// Preloaded into the command, it makes the folder `card` ignore letter case, as exFAT does. Like that one's FUSE
// driver, it gives each spelling of a name an inode of its own.
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

#define next(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

typedef struct stored {
    char path[2 * PATH_MAX];
    bool respelled;
} stored;

// `part` is the last part of the path.
static void respell(stored *found, char *part) {
    part[-1] = '\0';
    DIR *folder = strstr(found->path, "/card") ? next(opendir)(found->path) : NULL;
    part[-1] = '/';
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (strcasecmp(entry->d_name, part) == 0 && strcmp(entry->d_name, part) != 0) {
            memcpy(part, entry->d_name, strlen(part));
            found->respelled = true;
        }
    }
    if (folder)
        closedir(folder);
}

static stored find(int base, const char *name) {
    stored found = {""};
    char link[32] = "/proc/self/cwd", start[PATH_MAX] = "";
    if (base != AT_FDCWD)
        snprintf(link, sizeof link, "/proc/self/fd/%d", base);
    if (*name != '/' && readlink(link, start, sizeof start - 1) < 0)
        return found;
    snprintf(found.path, sizeof found.path, "%s%s%s", start, *start ? "/" : "", name);
    for (char *part = found.path, *end; (part = strchr(part, '/')); part = end) {
        end = strchrnul(++part, '/');
        char separator = *end;
        *end = '\0';
        respell(&found, part);
        *end = separator;
    }
    return found;
}

int fstatat(int base, const char *name, struct stat *status, int flags) {
    stored found = find(base, name);
    int result = next(fstatat)(AT_FDCWD, found.path, status, flags);
    status->st_ino += found.respelled ? 1ULL << 40 : 0;
    return result;
}

int stat(const char *name, struct stat *status) {
    return fstatat(AT_FDCWD, name, status, 0);
}

int lstat(const char *name, struct stat *status) {
    return fstatat(AT_FDCWD, name, status, AT_SYMLINK_NOFOLLOW);
}

// A program that was built against glibc 2.32 or earlier calls these instead.
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*)
int __fxstatat(int version, int base, const char *name, struct stat *status, int flags) {
    return (void)version, fstatat(base, name, status, flags);
}

int __xstat(int version, const char *name, struct stat *status) {
    return (void)version, stat(name, status);
}

int __lxstat(int version, const char *name, struct stat *status) {
    return (void)version, lstat(name, status);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*)

int openat(int base, const char *name, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = flags & (O_CREAT | O_TMPFILE) ? va_arg(rest, int) : 0;
    va_end(rest);
    return next(openat)(AT_FDCWD, find(base, name).path, flags, mode);
}

int open(const char *name, int flags, ...) {
    return openat(AT_FDCWD, name, flags, 0666);
}

DIR *opendir(const char *name) {
    return next(opendir)(find(AT_FDCWD, name).path);
}

int faccessat(int base, const char *name, int mode, int flags) {
    return next(faccessat)(AT_FDCWD, find(base, name).path, mode, flags);
}

int renameat(int from_base, const char *from, int base, const char *name) {
    return next(renameat)(AT_FDCWD, find(from_base, from).path, AT_FDCWD, find(base, name).path);
}

// The real one keeps the spelling that it was given.
char *realpath(const char *name, char *resolved) {
    stored found = find(AT_FDCWD, name);
    char *result = next(realpath)(found.path, resolved);
    size_t length = strlen(name);
    while (length > 0 && strchr("/.", name[length - 1]))
        length--;
    char *typed = result && length <= strlen(result) ? result + strlen(result) - length : NULL;
    if (typed && strncasecmp(typed, name, length) == 0)
        memcpy(typed, name, length);
    return result;
}

char *__realpath_chk(const char *name, char *resolved, size_t size) { // NOLINT(bugprone-reserved-identifier,cert-dcl*)
    (void)size;
    return realpath(name, resolved);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
