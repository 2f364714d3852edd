#include "support/scratch.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[PATH_MAX], earlier_folder[PATH_MAX];

static void insist(bool worked, const char *path) {
    if (!worked) {
        perror(path);
        abort();
    }
}

int scratch_enter(void **state) {
    (void)state;
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/imgpipe-test-XXXXXX", parent && *parent == '/' ? parent : "/tmp");
    insist(getcwd(earlier_folder, sizeof earlier_folder) && mkdtemp(folder) && chdir(folder) == 0, folder);
    return 0;
}

int scratch_leave(void **state) {
    (void)state;
    insist(chdir(earlier_folder) == 0, earlier_folder);
    scratch_remove(folder);
    return 0;
}

void scratch_write(const char *path, ip_bytes content) {
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        char parent[PATH_MAX];
        snprintf(parent, sizeof parent, "%.*s", (int)(slash - path), path);
        mkdir(parent, 0777);
    }
    FILE *file = fopen(path, "wb");
    insist(file && fwrite(content.data, 1, content.size, file) == content.size && fclose(file) == 0, path);
}

void scratch_write_text(const char *path, const char *text) {
    scratch_write(path, (ip_bytes){(const uint8_t *)text, strlen(text)});
}

bool scratch_read(const char *path, ip_text *content) {
    ip_text_clear(content);
    FILE *file = fopen(path, "rb");
    insist(file || errno == ENOENT, path);
    if (!file)
        return false;
    char block[4096];
    for (size_t size; (size = fread(block, 1, sizeof block, file)) > 0;)
        ip_text_add_bytes(content, block, size);
    insist(fclose(file) == 0 && !content->failed, path);
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

void scratch_remove(const char *path) {
    insist(nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT, path);
}
