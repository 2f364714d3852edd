#include "job/sink/store/staging.h"

#include "os/digest.h"
#include "os/output.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int ip_stage_file(const char *staged, const char *name) {
    char path[PATH_MAX], parent[PATH_MAX];
    errno = ENAMETOOLONG;
    if (snprintf(path, sizeof path, "%s/%s", staged, name) >= PATH_MAX)
        return -1;
    int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file = open(path, flags, 0666);
    if (file >= 0 || errno != ENOENT || !ip_parent_of(path, parent))
        return file;
    int folder = ip_open_folder(AT_FDCWD, parent, true);
    if (folder < 0)
        return -1;
    ip_close(&folder);
    return open(path, flags, 0666);
}

// Trees are not walked with fts, since glibc's fts_open crashes when it finds no memory.
typedef struct mover {
    int root;
    bool replaces;
    char from[2 * PATH_MAX], to[2 * PATH_MAX]; // of the entry in hand; `to` is below `root`
} mover;

static bool has_same_bytes(const mover *self, const struct stat *staged, const struct stat *existing) {
    uint64_t digests[2];
    return S_ISREG(existing->st_mode) && existing->st_size == staged->st_size &&
           ip_digest_file(AT_FDCWD, self->from, &digests[0]) && ip_digest_file(self->root, self->to, &digests[1]) &&
           digests[0] == digests[1];
}

static bool move_over_file(const mover *self, const struct stat *staged, const struct stat *existing) {
    // A power cut may leave a file empty.
    if (!self->replaces && !(S_ISREG(existing->st_mode) && existing->st_size == 0)) {
        bool same = has_same_bytes(self, staged, existing);
        errno = EEXIST;
        return same;
    }
    int file = open(self->from, O_RDONLY | O_CLOEXEC);
    if (file >= 0)
        ip_inherit_permissions(file, self->root, self->to);
    ip_close(&file);
    return renameat(AT_FDCWD, self->from, self->root, self->to) == 0;
}

static bool move(mover *self);

static int is_child(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

// The kernel has just taken both paths, so they have room for one more name.
static bool move_children(mover *self) { // NOLINT(misc-no-recursion)
    struct dirent **children;
    int count = scandir(self->from, &children, is_child, NULL);
    if (count < 0)
        return false;
    char *from_end = strchr(self->from, '\0'), *to_end = strchr(self->to, '\0');
    bool good = true;
    for (int i = 0; good && i < count; i++) {
        stpcpy(stpcpy(from_end, "/"), children[i]->d_name);
        stpcpy(stpcpy(to_end, "/"), children[i]->d_name);
        good = move(self);
    }
    int cause = errno;
    while (count > 0)
        free(children[--count]);
    free((void *)children);
    errno = cause;
    return good;
}

static bool move(mover *self) { // NOLINT(misc-no-recursion)
    struct stat staged, existing;
    if (lstat(self->from, &staged) != 0)
        return false;
    if (fstatat(self->root, self->to, &existing, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT && renameat(AT_FDCWD, self->from, self->root, self->to) == 0;
    if (S_ISDIR(staged.st_mode) == S_ISDIR(existing.st_mode))
        return S_ISDIR(staged.st_mode) ? move_children(self) : move_over_file(self, &staged, &existing);
    errno = S_ISDIR(staged.st_mode) ? ENOTDIR : EISDIR;
    return false;
}

bool ip_publish_staged(const ip_journal *journal, const char *staged, const char *name, bool replaces) {
    mover self = {journal->root, replaces};
    snprintf(self.from, sizeof self.from, "%s", staged);
    snprintf(self.to, sizeof self.to, "%s", name);
    char parent[PATH_MAX];
    int folder = ip_parent_of(name, parent) ? ip_open_folder(journal->root, parent, true) : -1;
    bool good = folder >= 0 && move(&self) && (!journal->setup->options->sync || ip_sync_with_parents(folder));
    ip_close(&folder);
    return good;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path) == 0 || errno == ENOENT ? 0 : -1;
}

bool ip_remove_staged(const char *staged) {
    enum { OPEN_FOLDERS = 1 };
    return nftw(staged, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT;
}
