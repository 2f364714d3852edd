#include "cli/compare.h"
#include "cli/terminal.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

bool read_whole_file(const char *path, file_content *content) {
    *content = (file_content){0};
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    if (!file)
        return false;
    struct stat status;
    size_t capacity = fstat(fileno(file), &status) == 0 && status.st_size > 0 ? (size_t)status.st_size + 1 : 1 << 16;
    for (;; capacity *= 2) {
        content->data = allocated(realloc(content->data, capacity));
        content->size += fread(content->data + content->size, 1, capacity - content->size, file);
        if (content->size < capacity)
            break;
    }
    int cause = ferror(file) ? errno : 0;
    if (file != stdin)
        fclose(file);
    errno = cause;
    return cause == 0;
}

bool write_whole_file(const char *path, const void *data, size_t size) {
    char *folder = format_text("%s", path);
    for (char *slash = folder; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(folder, 0777); // a failure shows when the file is opened
    }
    const char *last_slash = strrchr(path, '/');
    char *temporary =
        format_text("%.*s.imgpipe-%ld.tmp", last_slash ? (int)(last_slash + 1 - path) : 0, path, syscall(SYS_gettid));
    FILE *file = fopen(temporary, "wbx");
    bool written = file && fwrite(data, 1, size, file) == size;
    written = file && fclose(file) == 0 && written && rename(temporary, path) == 0;
    int cause = errno;
    if (file && !written)
        unlink(temporary);
    free(temporary);
    free(folder);
    errno = cause;
    return written;
}

static void add_picture(pair_list *list, int side, const char *name) {
    if ((list->count & (list->count - 1)) == 0)
        list->pairs = allocated(realloc(list->pairs, (list->count ? 2 * list->count : 1) * sizeof *list->pairs));
    list->pairs[list->count] = (file_pair){0};
    list->pairs[list->count++].names[side] = format_text("%s", name);
}

static bool is_picture(const FTSENT *entry) {
    struct stat target;
    return imgpipe_format_of_name(entry->fts_name) && stat(entry->fts_path, &target) == 0 && S_ISREG(target.st_mode);
}

// Passes over what a job passes over: hidden entries, links to folders and special files.
static bool add_folder(pair_list *list, int side, const char *folder) {
    FTS *walk = allocated(fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL));
    bool readable = true;
    for (FTSENT *entry; readable && (entry = fts_read(walk));) {
        if (entry->fts_level > 0 && entry->fts_name[0] == '.') {
            fts_set(walk, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS) {
            complain("%s: %s", entry->fts_path, strerror(entry->fts_errno));
            readable = false;
        } else if (is_picture(entry)) {
            const char *name = entry->fts_path + strlen(folder);
            add_picture(list, side, name + strspn(name, "/"));
        }
    }
    fts_close(walk);
    return readable;
}

static const char *name_of(const file_pair *pair) {
    return pair->names[0] ? pair->names[0] : pair->names[1];
}

static int by_name(const void *a, const void *b) {
    return strcmp(name_of(a), name_of(b));
}

static size_t without_suffix(const char *name) {
    return (size_t)(strrchr(name, '.') - name);
}

// The a.jpg of a.jpg.png, which --keep-suffix makes; any other name whole.
static size_t without_added_suffix(const char *name) {
    char *stem = format_text("%.*s", (int)without_suffix(name), name);
    size_t length = strlen(imgpipe_format_of_name(stem) ? stem : name);
    free(stem);
    return length;
}

static bool is_single(const file_pair *pair) {
    return !pair->names[0] || !pair->names[1];
}

static int singles_by_part(const file_pair *a, const file_pair *b, size_t (*part_length)(const char *)) {
    if (!is_single(a) || !is_single(b))
        return is_single(a) == is_single(b) ? by_name(a, b) : is_single(a) - is_single(b);
    size_t first = part_length(name_of(a)), second = part_length(name_of(b));
    return first == second ? memcmp(name_of(a), name_of(b), first) : first < second ? -1 : 1;
}

static int singles_by_original_name(const void *a, const void *b) {
    return singles_by_part(a, b, without_added_suffix);
}

static int singles_by_stem(const void *a, const void *b) {
    return singles_by_part(a, b, without_suffix);
}

// Sorts, and joins neighbours from different sides that sort as equal.
static void join_equals(pair_list *list, int (*order)(const void *, const void *)) {
    qsort(list->pairs, list->count, sizeof *list->pairs, order);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        file_pair *last = &list->pairs[kept ? kept - 1 : 0], next = list->pairs[i];
        int side = next.names[1] != NULL;
        if (kept && is_single(&next) && !last->names[side] && order(last, &next) == 0)
            last->names[side] = next.names[side];
        else
            list->pairs[kept++] = next;
    }
    list->count = kept;
}

bool pair_folders(const char *const folders[2], pair_list *list) {
    *list = (pair_list){0};
    if (!add_folder(list, 0, folders[0]) || !add_folder(list, 1, folders[1]))
        return false;
    if (list->count == 0) {
        complain("no image found in %s or %s", folders[0], folders[1]);
        return false;
    }
    join_equals(list, by_name);
    join_equals(list, singles_by_original_name);
    join_equals(list, singles_by_stem);
    qsort(list->pairs, list->count, sizeof *list->pairs, by_name);
    return true;
}

void free_pairs(pair_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        free(list->pairs[i].names[0]);
        free(list->pairs[i].names[1]);
    }
    free(list->pairs);
}
