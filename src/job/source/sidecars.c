#include "job/source/sidecars.h"

#include "job/source/members.h"
#include "os/files.h"

#include <stdio.h>
#include <unistd.h>

enum { LONGEST_SUFFIX = 64 };

// Moves past the next of a list, and gives it as ".txt". Its own dot may be left out.
static bool next_suffix(const char **list, char suffix[LONGEST_SUFFIX + 2]) {
    if (!*list)
        return false;
    const char *word = *list + (**list == '.'), *end = strchrnul(word, ',');
    snprintf(suffix, LONGEST_SUFFIX + 2, ".%.*s", end - word > LONGEST_SUFFIX ? 0 : (int)(end - word), word);
    *list = *end ? end + 1 : NULL;
    return true;
}

bool ip_check_sidecar_suffixes(const char *suffixes, ip_error *error) {
    char suffix[LONGEST_SUFFIX + 2], name[LONGEST_SUFFIX + 3];
    for (const char *rest = suffixes; next_suffix(&rest, suffix);) {
        snprintf(name, sizeof name, "a%s", suffix);
        if (!suffix[1] || strpbrk(suffix, "/* =") || ip_has_sidecar_suffix(rest, name))
            return ip_fail(error, IP_ERROR_USAGE, "--sidecars takes different suffixes, as in txt,json, not '%s'",
                           ip_shown(suffixes).text);
        if (ip_has_image_suffix(name))
            return ip_fail(error, IP_ERROR_USAGE, "a %s file is an input of its own, and cannot be among --sidecars",
                           ip_shown(suffix).text);
    }
    return true;
}

bool ip_has_sidecar_suffix(const char *suffixes, const char *name) {
    size_t length = strlen(name);
    for (char suffix[LONGEST_SUFFIX + 2]; next_suffix(&suffixes, suffix);)
        if (length > strlen(suffix) && strcmp(name + length - strlen(suffix), suffix) == 0)
            return true;
    return false;
}

static char *with_suffix(const char *path, const char *suffix, ip_arena *arena) {
    const char *dot = strrchr(ip_base_name(path), '.');
    size_t stem = dot ? (size_t)(dot - path) : strlen(path);
    char *name = ip_arena_take(arena, stem + strlen(suffix) + 1);
    if (name)
        memcpy(mempcpy(name, path, stem), suffix, strlen(suffix) + 1);
    return name;
}

static bool read_file(const char *path, ip_arena *arena, ip_sidecar *sidecar, ip_error *error) {
    struct stat status;
    int file = ip_open_regular(path, &status, error);
    if (file < 0)
        return false;
    bool fits = (uint64_t)status.st_size <= IP_LARGEST_MEMBER;
    uint8_t *room = fits ? ip_arena_take(arena, (size_t)status.st_size) : NULL;
    sidecar->bytes = (ip_bytes){room, (size_t)status.st_size};
    sidecar->modified = ip_modified_at(&status);
    errno = fits ? ENOMEM : EFBIG;
    bool read = (room && ip_read_at(file, room, sidecar->bytes.size, 0)) ||
                ip_fail(error, IP_ERROR_INPUT, "cannot read: %s", strerror(errno));
    ip_close(&file);
    return read;
}

bool ip_read_sidecars(const char *suffixes, const ip_input *image, ip_arena *arena, ip_sidecar **first,
                      ip_error *error) {
    *first = NULL;
    for (char suffix[LONGEST_SUFFIX + 2]; next_suffix(&suffixes, suffix);) {
        const char *path = with_suffix(image->path, suffix, arena);
        if (path &&
            (strcmp(path, image->path) == 0 || (access(path, F_OK) != 0 && (errno == ENOENT || errno == ENAMETOOLONG))))
            continue;
        ip_sidecar *found = *first = path ? ip_arena_take_zeroed(arena, sizeof *found) : NULL;
        if (!found || !(found->name = with_suffix(image->relative, suffix, arena)))
            return ip_fail_memory(error);
        if (!read_file(path, arena, found, error)) {
            ip_prefix_error(error, "its sidecar %s: ", ip_shown(path).text);
            return false;
        }
        first = &found->next;
    }
    return true;
}
