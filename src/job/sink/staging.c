#include "job/sink/staging.h"

#include "os/output.h"

#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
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

static bool has_same_bytes(const FTSENT *staged, int root, const char *name, const struct stat *existing) {
    uint64_t digests[2];
    return S_ISREG(existing->st_mode) && existing->st_size == staged->fts_statp->st_size &&
           ip_digest_file(AT_FDCWD, staged->fts_path, &digests[0]) && ip_digest_file(root, name, &digests[1]) &&
           digests[0] == digests[1];
}

static bool move(FTS *tree, FTSENT *entry, int root, const char *name, bool replaces) {
    struct stat existing;
    if (fstatat(root, name, &existing, AT_SYMLINK_NOFOLLOW) != 0) {
        fts_set(tree, entry, FTS_SKIP);
        return errno == ENOENT && renameat(AT_FDCWD, entry->fts_path, root, name) == 0;
    }
    if (entry->fts_info == FTS_D || S_ISDIR(existing.st_mode)) {
        errno = entry->fts_info == FTS_D ? ENOTDIR : EISDIR;
        return entry->fts_info == FTS_D && S_ISDIR(existing.st_mode);
    }
    // A power cut may leave a file empty.
    if (!replaces && !(S_ISREG(existing.st_mode) && existing.st_size == 0)) {
        bool same = has_same_bytes(entry, root, name, &existing);
        errno = EEXIST;
        return same;
    }
    int file = open(entry->fts_path, O_RDONLY | O_CLOEXEC);
    if (file >= 0)
        ip_inherit_permissions(file, root, name);
    ip_close(&file);
    return renameat(AT_FDCWD, entry->fts_path, root, name) == 0;
}

static FTS *open_tree(const char *staged) {
    return fts_open((char *[]){(char *)staged, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
}

static bool close_tree(FTS *tree, bool good) {
    int cause = errno;
    fts_close(tree);
    errno = cause;
    return good;
}

bool ip_publish_staged(const ip_journal *journal, const char *staged, const char *name, bool replaces) {
    char parent[PATH_MAX], target[2 * PATH_MAX];
    int folder = ip_parent_of(name, parent) ? ip_open_folder(journal->root, parent, true) : -1;
    FTS *tree = folder < 0 ? NULL : open_tree(staged);
    bool good = tree != NULL;
    for (FTSENT *entry; good && (errno = 0, entry = fts_read(tree));) {
        snprintf(target, sizeof target, "%s%s", name, entry->fts_path + strlen(staged));
        errno = entry->fts_errno;
        good = entry->fts_info == FTS_DP || ((entry->fts_info == FTS_D || entry->fts_info == FTS_F) &&
                                             move(tree, entry, journal->root, target, replaces));
    }
    good = tree && close_tree(tree, good && errno == 0) &&
           (!journal->setup->options->sync || ip_sync_with_parents(folder));
    ip_close(&folder);
    return good;
}

bool ip_remove_staged(const char *staged) {
    FTS *tree = open_tree(staged);
    bool good = tree != NULL;
    for (FTSENT *entry; good && (entry = fts_read(tree));)
        good = entry->fts_info == FTS_D || remove(entry->fts_path) == 0 || errno == ENOENT;
    return tree && close_tree(tree, good);
}
