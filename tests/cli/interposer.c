// Preloaded into the command, it makes accidents happen at the calls that change the disk. From the environment:
//
//   ACCIDENT_AT=N      the call that has the accident, counted from 1 over all threads
//   ACCIDENT_CALL=NAME only calls of that name count, or only the openings of that file
//   ACCIDENT_SIGNAL=N  that call raises a signal; SIGKILL strikes in the middle of a write
//   ACCIDENT_ERRNO=N   that call fails; after ENOSPC, so does every later one that needs room
//   PLAIN_DISK=1       as on some network file systems: no unnamed files, no flags to rename and no locks
//   OTHER_DISK=1       no rename leaves its folder, as if each were a mount
//   BUCKET=1           with PLAIN_DISK, as on a mounted bucket: an open file cannot be renamed. With 2, no file can.
//   FORBIDDEN=N        a name with a colon fails with this errno, as on exFAT
//   READ_ERROR=NAME    reading the file of that name fails
//   MOST_THREADS=N     no more threads than this can run beside the first
//   FAST_CLOCK=1       each look at the clock takes 10 ms, so a short job writes its journal as often as a long one
//   CALL_LOG=FILE      gets a line "NAME PATH" for each call
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

enum { MOST_DESCRIPTORS = 1024 };

// ThreadSanitizer has to see descriptors come and go.
#define next(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

static atomic_bool is_output[MOST_DESCRIPTORS];

static int setting(const char *name) {
    const char *value = getenv(name);
    return value ? (int)strtol(value, NULL, 10) : 0;
}

static void path_of(int file, char path[PATH_MAX]) {
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    long length = syscall(SYS_readlinkat, AT_FDCWD, link, path, PATH_MAX - 1);
    path[length > 0 ? length : 0] = '\0';
}

static void log_call(const char *call, int file, const char *name) {
    const char *log_path = getenv("CALL_LOG");
    if (!log_path)
        return;
    char path[PATH_MAX], line[2 * PATH_MAX];
    path_of(file, path);
    int length = snprintf(line, sizeof line, "%s %s%s%s\n", call, path, *name ? "/" : "", name);
    long log = syscall(SYS_openat, AT_FDCWD, log_path, O_WRONLY | O_CREAT | O_APPEND, 0666);
    syscall(SYS_write, log, line, length);
    syscall(SYS_close, log);
}

// False when the call is to fail. `half` is what a write that is cut short leaves.
static bool allow(const char *call, int file, const char *name, bool needs_room, struct iovec half) {
    static atomic_int calls;
    log_call(call, file, name);
    const char *only = getenv("ACCIDENT_CALL");
    int number = !only || strcmp(only, call) == 0 ? ++calls : 0;
    int at = setting("ACCIDENT_AT"), cause = setting("ACCIDENT_ERRNO"), signal_number = setting("ACCIDENT_SIGNAL");
    bool now = at > 0 && number == at;
    if (now && half.iov_len > 0 && (cause || signal_number == SIGKILL))
        syscall(SYS_write, file, half.iov_base, half.iov_len);
    if (now && signal_number)
        raise(signal_number); // in this thread, so that it strikes before the call
    if (!cause || !(now || (cause == ENOSPC && needs_room && calls >= at)))
        return true;
    errno = cause;
    return false;
}

static bool allow_name(const char *call, int folder, const char *name) {
    errno = setting("FORBIDDEN");
    return !(errno && strchr(name, ':')) && allow(call, folder, name, true, (struct iovec){0});
}

static bool allow_change(const char *call, int file, const void *bytes, size_t size) {
    return file < 0 || file >= MOST_DESCRIPTORS || !is_output[file] ||
           allow(call, file, "", size > 0, (struct iovec){(void *)bytes, bytes ? size / 2 : 0});
}

static int refuse(int cause) {
    errno = cause;
    return -1;
}

int openat(int folder, const char *name, int flags, ...) {
    bool unnamed = (flags & O_TMPFILE) == O_TMPFILE, creates = unnamed || flags & O_CREAT;
    va_list rest;
    va_start(rest, flags);
    int mode = creates ? va_arg(rest, int) : 0;
    va_end(rest);
    if (unnamed && setting("PLAIN_DISK"))
        return refuse(EOPNOTSUPP);
    if (creates && !allow_name("create", folder, name))
        return -1;
    const char *only = getenv("ACCIDENT_CALL");
    if (only && strcmp(only, name) == 0 && !allow_name(name, folder, name))
        return -1;
    int file = next(openat)(folder, name, flags, mode);
    if (file >= 0 && file < MOST_DESCRIPTORS)
        is_output[file] = (flags & O_ACCMODE) != O_RDONLY;
    return file;
}

int fcntl(int file, int command, ...) {
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if ((command == F_OFD_SETLK || command == F_OFD_GETLK) && setting("PLAIN_DISK"))
        return refuse(ENOLCK);
    int result = (int)syscall(SYS_fcntl, file, command, argument);
    if (command == F_DUPFD_CLOEXEC && result >= 0 && result < MOST_DESCRIPTORS && file < MOST_DESCRIPTORS)
        is_output[result] = is_output[file];
    return result;
}

ssize_t write(int file, const void *bytes, size_t size) {
    return allow_change("write", file, bytes, size) ? syscall(SYS_write, file, bytes, size) : -1;
}

ssize_t writev(int file, const struct iovec *parts, int count) {
    return allow_change("write", file, parts->iov_base, parts->iov_len) ? syscall(SYS_writev, file, parts, count) : -1;
}

ssize_t pwrite(int file, const void *bytes, size_t size, off_t offset) {
    if (file >= 0 && file < MOST_DESCRIPTORS && is_output[file])
        lseek(file, offset, SEEK_SET);
    return allow_change("write", file, bytes, size) ? syscall(SYS_pwrite64, file, bytes, size, offset) : -1;
}

int ftruncate(int file, off_t size) {
    return allow_change("truncate", file, NULL, 0) ? (int)syscall(SYS_ftruncate, file, size) : -1;
}

// No test cuts the power, so there is no need to wait for the disk.
int fsync(int file) {
    return allow("sync", file, "", false, (struct iovec){0}) ? 0 : -1;
}

int fdatasync(int file) {
    return fsync(file);
}

int close(int file) {
    bool allowed = allow_change("close", file, NULL, 0);
    int cause = errno;
    if (file >= 0 && file < MOST_DESCRIPTORS)
        is_output[file] = false;
    int result = next(close)(file);
    return allowed ? result : refuse(cause);
}

int mkdirat(int folder, const char *name, mode_t mode) {
    return allow_name("mkdir", folder, name) ? (int)syscall(SYS_mkdirat, folder, name, mode) : -1;
}

int linkat(int from_folder, const char *from, int folder, const char *name, int flags) {
    return allow_name("name", folder, name) ? (int)syscall(SYS_linkat, from_folder, from, folder, name, flags) : -1;
}

static bool is_open(int folder, const char *name) {
    struct stat named, opened;
    for (int file = 0; file < MOST_DESCRIPTORS && fstatat(folder, name, &named, 0) == 0; file++)
        if (is_output[file] && fstat(file, &opened) == 0 && opened.st_ino == named.st_ino)
            return true;
    return false;
}

int renameat2(int from_folder, const char *from, int folder, const char *name, unsigned flags) {
    if (flags && setting("PLAIN_DISK"))
        return refuse(EINVAL);
    if (setting("BUCKET") == 2 || (setting("BUCKET") && is_open(from_folder, from)))
        return refuse(setting("BUCKET") == 2 ? ENOSYS : EBUSY);
    if (from_folder != folder && setting("OTHER_DISK"))
        return refuse(EXDEV);
    return allow_name("name", folder, name) ? (int)syscall(SYS_renameat2, from_folder, from, folder, name, flags) : -1;
}

int renameat(int from_folder, const char *from, int folder, const char *name) {
    return renameat2(from_folder, from, folder, name, 0);
}

static bool is_unreadable(int file) {
    const char *name = getenv("READ_ERROR");
    char path[PATH_MAX];
    if (!name)
        return false;
    path_of(file, path);
    return strcmp(basename(path), name) == 0;
}

ssize_t pread(int file, void *bytes, size_t size, off_t offset) {
    return is_unreadable(file) ? refuse(EIO) : syscall(SYS_pread64, file, bytes, size, offset);
}

typedef struct thread_start {
    void *(*run)(void *);
    void *argument;
} thread_start;

static atomic_int running_threads;

static void *run_counted(void *argument) {
    thread_start start = *(thread_start *)argument;
    free(argument);
    void *result = start.run(start.argument);
    running_threads--;
    return result;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument) {
    if (!getenv("MOST_THREADS"))
        return next(pthread_create)(thread, attributes, run, argument);
    if (++running_threads > setting("MOST_THREADS")) {
        running_threads--;
        return EAGAIN;
    }
    thread_start *start = malloc(sizeof *start);
    *start = (thread_start){run, argument};
    return next(pthread_create)(thread, attributes, run_counted, start);
}

int clock_gettime(clockid_t clock, struct timespec *now) {
    static atomic_long looks;
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    if (clock == CLOCK_MONOTONIC && setting("FAST_CLOCK")) {
        long nanoseconds = now->tv_nsec + 10000000 * ++looks;
        *now = (struct timespec){now->tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    }
    return result;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
