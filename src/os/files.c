#include "os/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum { EXPECTED_DESCRIPTORS = 512 };

bool ip_is_plumbing(const char *name) {
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || strcmp(name, IP_STATE_FOLDER) == 0;
}

ip_shown_name ip_shown(const char *name) {
    ip_text printable = {0};
    ip_text_add_printable(&printable, name);
    ip_shown_name shown;
    const char *kept = ip_text_string(&printable);
    bool cut = printable.length >= sizeof shown.text;
    if (cut)
        kept += printable.length - (sizeof shown.text - sizeof "...");
    while (cut && (*kept & 0xC0) == 0x80)
        kept++;
    snprintf(shown.text, sizeof shown.text, "%s%s", cut ? "..." : "", kept);
    ip_text_free(&printable);
    return shown;
}

void ip_set_system_error(ip_error *error, ip_error_kind kind, const char *verb, const char *name) {
    char buffer[128];
    const char *cause = strerror_r(errno, buffer, sizeof buffer);
    ip_set_error(error, kind, "cannot %s %s: %s", verb, ip_shown(name).text, cause);
}

bool ip_lies_in(const char *path, const char *container) {
    return ip_starts_with(path, container) && path[strlen(container)] == '/';
}

const char *ip_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool ip_parent_of(const char *path, char parent[PATH_MAX]) {
    int length = (int)(ip_base_name(path) - path);
    errno = ENAMETOOLONG;
    return snprintf(parent, PATH_MAX, "%.*s", ip_max(length - 1, 1), length ? path : ".") < PATH_MAX;
}

bool ip_name_is_taken(int folder, const char *name) {
    struct stat status;
    return fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

bool ip_same_inode(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static uint64_t nanoseconds(struct timespec time) {
    return (uint64_t)time.tv_sec * 1000000000U + (uint64_t)time.tv_nsec;
}

uint64_t ip_modified_at(const struct stat *status) {
    return nanoseconds(status->st_mtim);
}

uint64_t ip_changed_at(const struct stat *status) {
    return nanoseconds(status->st_ctim);
}

bool ip_set_modified(int file, uint64_t modified) {
    // A date before 1970 has wrapped around.
    int64_t second = 1000000000, rest = ((int64_t)modified % second + second) % second;
    return futimens(file, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {((int64_t)modified - rest) / second, rest}}) ==
           0;
}

uint64_t ip_wall_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return nanoseconds(now);
}

static bool make_folders(int base, const char *path) {
    char partial[PATH_MAX];
    for (size_t end = 1; end <= strlen(path); end++) {
        if (path[end] != '/' && path[end] != '\0')
            continue;
        snprintf(partial, sizeof partial, "%.*s", (int)end, path);
        if (faccessat(base, partial, F_OK, 0) != 0 && mkdirat(base, partial, 0777) != 0 && errno != EEXIST)
            return false;
    }
    return true;
}

int ip_open_folder(int base, const char *path, bool create) {
    int folder = openat(base, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 && errno == ENOENT && create && make_folders(base, path))
        folder = openat(base, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return folder;
}

bool ip_sync_folder(int folder) {
    int readable = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    // A folder that may only be written, or a file system that cannot sync folders, leaves nothing more to do.
    bool synced = readable < 0 ? errno == EACCES : fsync(readable) == 0 || errno == EINVAL;
    ip_close(&readable);
    return synced;
}

bool ip_sync_with_parents(int folder) {
    struct stat below, status;
    if (!ip_sync_folder(folder) || fstat(folder, &below) != 0)
        return false;
    bool synced = true;
    int above = ip_open_folder(folder, "..", false);
    while (synced && above >= 0 && fstat(above, &status) == 0 && status.st_dev == below.st_dev &&
           status.st_ino != below.st_ino) {
        synced = ip_sync_folder(above);
        below = status;
        int next = synced ? ip_open_folder(above, "..", false) : -1;
        ip_close(&above);
        above = next;
    }
    ip_close(&above);
    return synced;
}

// Editors and spreadsheets add these to a list, but a name may really have them.
static const char *hint_at_spelling(const char *path) {
    size_t length = strlen(path);
    if (length > 0 && (strchr(" \t", path[0]) || strchr(" \t", path[length - 1])))
        return "; the white space around it counts as part of the name";
    if (length > 1 && strchr("\"'", path[0]) && path[length - 1] == path[0])
        return "; the quotes around it count as part of the name";
    return "";
}

void ip_explain_unopened(const char *path, int cause, ip_error *error) {
    char buffer[128];
    ip_set_error(error, IP_ERROR_INPUT, "cannot be opened: %s%s", strerror_r(cause, buffer, sizeof buffer),
                 cause == ENOENT ? hint_at_spelling(path) : "");
}

// O_NONBLOCK keeps a pipe from hanging the caller, but a file server's lease on a file has to be waited for.
int ip_open_regular(const char *path, struct stat *status, ip_error *error) {
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0 && errno == EWOULDBLOCK)
        file = open(path, O_RDONLY | O_CLOEXEC);
    if (file >= 0 && fstat(file, status) != 0)
        ip_close(&file);
    if (file < 0) {
        ip_explain_unopened(path, errno, error);
    } else if (!S_ISREG(status->st_mode)) {
        ip_set_error(error, IP_ERROR_INPUT, "it is not a regular file");
        ip_close(&file);
    }
    return file;
}

void ip_close(int *descriptor) {
    int cause = errno;
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
    errno = cause;
}

void ip_grow_descriptor_table(void) {
    int any = ip_open_folder(AT_FDCWD, "/", false);
    int high = any < 0 ? -1 : fcntl(any, F_DUPFD_CLOEXEC, EXPECTED_DESCRIPTORS - 1);
    ip_close(&high);
    ip_close(&any);
}

int ip_open_unnamed(int folder) {
    return openat(folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
}

bool ip_means_unsupported(int cause) {
    return cause == EOPNOTSUPP || cause == EISDIR || cause == EINVAL || cause == ENOSYS || cause == ENOENT ||
           cause == EPERM || cause == EXDEV;
}

bool ip_link_unnamed(int file, int folder, const char *name) {
    char path[40];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    return linkat(AT_FDCWD, path, folder, name, AT_SYMLINK_FOLLOW) == 0;
}

size_t ip_parts_size(const ip_bytes *parts, int count) {
    size_t size = 0;
    for (int i = 0; i < count; i++)
        size += parts[i].size;
    return size;
}

bool ip_write_parts(int descriptor, const ip_bytes *parts, int count) {
    for (size_t written = 0, total = ip_parts_size(parts, count); written < total;) {
        struct iovec rest[IP_MAX_PARTS];
        int rest_count = 0;
        size_t skipped = written;
        for (int i = 0; i < count; i++) {
            if (skipped < parts[i].size)
                rest[rest_count++] = (struct iovec){(void *)(parts[i].data + skipped), parts[i].size - skipped};
            skipped -= ip_min_size(skipped, parts[i].size);
        }
        ssize_t result = writev(descriptor, rest, rest_count);
        if (result < 0 && errno != EINTR)
            return false;
        written += result > 0 ? (size_t)result : 0;
    }
    return true;
}

bool ip_write_text(int descriptor, const ip_text *text) {
    errno = ENOMEM;
    return !text->failed && ip_write_parts(descriptor, &(ip_bytes){(const uint8_t *)text->data, text->length}, 1);
}

bool ip_write_at(int descriptor, ip_bytes bytes, uint64_t offset) {
    for (size_t done = 0; done < bytes.size;) {
        ssize_t result = pwrite(descriptor, bytes.data + done, bytes.size - done, (off_t)(offset + done));
        if (result < 0 && errno != EINTR)
            return false;
        done += result > 0 ? (size_t)result : 0;
    }
    return true;
}

bool ip_read_at(int descriptor, void *bytes, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        errno = EIO;
        ssize_t result = pread(descriptor, (uint8_t *)bytes + done, size - done, (off_t)(offset + done));
        if (result <= 0 && errno != EINTR)
            return false;
        done += result > 0 ? (size_t)result : 0;
    }
    return true;
}

bool ip_try_lock(int descriptor, short type) {
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET};
    return fcntl(descriptor, F_OFD_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

bool ip_is_locked(int descriptor) {
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    return fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}
