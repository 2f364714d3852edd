#include "os/output.h"

#include "core/index.h"
#include "os/spelling.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

enum { RENAME_NANOSECONDS = 50000000 };

// The descriptor that a name such as /dev/fd/3 stands for, or -1.
static int descriptor_named(const char *path) {
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < IP_COUNT_OF(folders); i++) {
        const char *number = ip_starts_with(path, folders[i]) ? path + strlen(folders[i]) : "";
        if (*number && strlen(number) < 9 && !number[strspn(number, "0123456789")])
            return (int)strtol(number, NULL, 10);
    }
    return strcmp(path, "/dev/stdout") == 0 ? STDOUT_FILENO : strcmp(path, "/dev/stderr") == 0 ? STDERR_FILENO : -1;
}

bool ip_names_descriptor(const char *path) {
    return strcmp(path, "/dev/stdin") == 0 || descriptor_named(path) >= 0;
}

bool ip_is_stream(const char *path) {
    struct stat status;
    if (strcmp(path, "-") == 0 || descriptor_named(path) >= 0)
        return true;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

static bool fail_to_rename(const char *path, ip_error *error) {
    if (errno != ENOSYS && errno != EOPNOTSUPP && errno != EPERM && errno != EXDEV)
        return ip_fail_writing(error, path);
    return ip_fail(
        error, IP_ERROR_OUTPUT,
        "cannot write %s: its file system cannot rename files, so an output could not appear whole or not at "
        "all; write to a local folder, and copy that",
        ip_shown(path).text);
}

bool ip_check_renames(int folder, const char *probe, const char *folder_path, ip_error *error) {
    int file = ip_open_unnamed(folder);
    if (file >= 0 || !ip_means_unsupported(errno))
        return (file >= 0 && close(file) == 0) || ip_fail_writing(error, folder_path);
    char renamed[NAME_MAX + 1];
    snprintf(renamed, sizeof renamed, "%s2", probe);
    file = openat(folder, probe, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    bool made = (file >= 0 && close(file) == 0) || ip_fail_writing(error, folder_path);
    bool works = made && (renameat(folder, probe, folder, renamed) == 0 || fail_to_rename(folder_path, error));
    unlinkat(folder, works ? renamed : probe, 0);
    return works;
}

// Tags and the like, and the access list, without which the group would get the rights of the list's mask.
static void inherit_attributes(int file, int folder, const char *name) {
    int old = openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    bool has_any = old >= 0 && flistxattr(old, NULL, 0) > 0;
    char *keys = has_any ? malloc(XATTR_LIST_MAX + XATTR_SIZE_MAX) : NULL;
    ssize_t length = keys ? flistxattr(old, keys, XATTR_LIST_MAX) : 0;
    for (ssize_t at = 0; at < length; at += (ssize_t)strlen(keys + at) + 1) {
        const char *key = keys + at;
        char *value = keys + XATTR_LIST_MAX;
        bool kept = ip_starts_with(key, "user.") || strcmp(key, "system.posix_acl_access") == 0;
        ssize_t size = kept ? fgetxattr(old, key, value, XATTR_SIZE_MAX) : -1;
        if (size >= 0)
            fsetxattr(file, key, value, (size_t)size, 0);
    }
    free(keys);
    ip_close(&old);
}

void ip_inherit_permissions(int file, int folder, const char *name) {
    struct stat old;
    if (fstatat(folder, name, &old, 0) != 0 || !S_ISREG(old.st_mode))
        return;
    inherit_attributes(file, folder, name);
    // Where the group cannot be kept, another group must not gain its rights.
    bool same_group = fchown(file, old.st_uid, old.st_gid) == 0 || fchown(file, (uid_t)-1, old.st_gid) == 0;
    fchmod(file, old.st_mode & (same_group ? 0777 : 0707));
}

// The temporary name follows from the final one, so the next run clears away what a killed one left.
static bool open_temporary(ip_output *output) {
    int file = openat(output->folder, output->temporary, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (file < 0)
        return false;
    struct stat opened, named;
    bool locked = ip_try_lock(file, F_WRLCK) && fstat(file, &opened) == 0;
    // Its writer may have just closed it, and be about to rename it.
    if (locked && opened.st_size > 0)
        nanosleep(&(struct timespec){.tv_nsec = RENAME_NANOSECONDS}, NULL);
    if (!locked || fstatat(output->folder, output->temporary, &named, 0) != 0 || !ip_same_inode(&opened, &named)) {
        close(file);
        errno = EBUSY;
        return false;
    }
    output->descriptor = file;
    output->has_temporary_name = true;
    return opened.st_size == 0 || ftruncate(file, 0) == 0;
}

static bool open_hidden(ip_output *output) {
    char resolved[PATH_MAX], parent[PATH_MAX];
    if (!ip_resolve(output->path, resolved) || !ip_parent_of(resolved, parent))
        return false;
    errno = ENAMETOOLONG;
    if (snprintf(output->name, sizeof output->name, "%s", ip_base_name(resolved)) > NAME_MAX)
        return false;
    output->folder = ip_open_folder(AT_FDCWD, parent, true);
    if (output->folder < 0)
        return false;
    snprintf(output->temporary, sizeof output->temporary, ".imgpipe-%016" PRIx64, ip_hash_name(output->name));
    if (access("/proc/self/fd", X_OK) == 0)
        output->descriptor = ip_open_unnamed(output->folder);
    if (output->descriptor < 0 && !open_temporary(output))
        return false;
    ip_inherit_permissions(output->descriptor, output->folder, output->name);
    return true;
}

bool ip_output_open(ip_output *output, const char *path, int standard_output, ip_error *error) {
    *output = (ip_output){.open = true, .descriptor = -1, .folder = -1, .path = path};
    if (strcmp(path, "-") == 0) {
        output->path = "standard output";
        output->borrowed = true;
        output->descriptor = standard_output;
        return true;
    }
    if (!ip_is_stream(path))
        return open_hidden(output) || ip_fail_writing(error, path);
    // Opened anew, a descriptor's file would have an offset of its own, and the shell would write over the output.
    int named = descriptor_named(path);
    output->descriptor = named >= 0 ? fcntl(named, F_DUPFD_CLOEXEC, 0) : open(path, O_WRONLY | O_CLOEXEC);
    return output->descriptor >= 0 || ip_fail_writing(error, path);
}

// Closing a copy of the descriptor reports a late failure to write, and an unnamed file lives on.
static bool flush(int descriptor) {
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    return copy >= 0 && close(copy) == 0;
}

// Only a rename replaces a file, so for that an unnamed one takes the temporary name first.
static bool link_unnamed(ip_output *output) {
    unlinkat(output->folder, output->temporary, 0);
    if (ip_link_unnamed(output->descriptor, output->folder, output->name))
        return true;
    output->has_temporary_name =
        errno == EEXIST && ip_link_unnamed(output->descriptor, output->folder, output->temporary);
    return output->has_temporary_name;
}

bool ip_output_commit(ip_output *output, bool sync, ip_error *error) {
    if (output->folder < 0)
        return true;
    if ((sync && fsync(output->descriptor) != 0) || !flush(output->descriptor) ||
        (!output->has_temporary_name && !link_unnamed(output)))
        return ip_fail_writing(error, output->path);
    // Mounted buckets cannot rename a file that is open.
    ip_close(&output->descriptor);
    if (output->has_temporary_name && renameat(output->folder, output->temporary, output->folder, output->name) != 0)
        return fail_to_rename(output->path, error);
    output->has_temporary_name = false;
    return !sync || ip_sync_with_parents(output->folder) || ip_fail_writing(error, output->path);
}

void ip_output_close(ip_output *output) {
    if (output->open && !output->borrowed) {
        if (output->has_temporary_name)
            unlinkat(output->folder, output->temporary, 0);
        ip_close(&output->descriptor);
        ip_close(&output->folder);
    }
    output->open = false;
}

bool ip_output_save(const char *path, int standard_output, const ip_bytes *parts, int count, bool sync,
                    ip_error *error) {
    ip_output output;
    bool saved = ip_output_open(&output, path, standard_output, error) &&
                 (ip_write_parts(output.descriptor, parts, count) || ip_fail_writing(error, output.path)) &&
                 ip_output_commit(&output, sync, error);
    ip_output_close(&output);
    return saved;
}
