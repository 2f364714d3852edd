#include "job/source/spool.h"

#include "os/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int ip_open_spill_file(const char **folder, ip_error *error) {
    if (!*folder)
        *folder = getenv("TMPDIR");
    if (!*folder || !**folder)
        *folder = "/tmp";
    int file = open(*folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    char path[PATH_MAX];
    if (file < 0 && snprintf(path, sizeof path, "%s/.imgpipe-XXXXXX", *folder) < PATH_MAX) {
        file = mkostemp(path, O_CLOEXEC);
        if (file >= 0)
            unlink(path);
    }
    if (file < 0)
        ip_set_system_error(error, IP_ERROR_OUTPUT, "make a temporary file in", *folder);
    return file;
}

static bool spill(ip_spool *spool, ip_filler *fill, void *user, ip_item *item, ip_error *error) {
    if (!spool->has_file && !(spool->has_file = (spool->file = ip_open_spill_file(&spool->folder, error)) >= 0))
        return false;
    item->descriptor = spool->file;
    uint8_t block[64 << 10];
    for (size_t done = 0; done < item->size; done += sizeof block) {
        ip_bytes bytes = {block, ip_min_size(item->size - done, sizeof block)};
        if (!fill(user, block, bytes.size, error))
            return false;
        if (!ip_write_at(spool->file, bytes, item->offset + done))
            return ip_fail_system(error, IP_ERROR_OUTPUT, "write a temporary file in", spool->folder);
    }
    return true;
}

bool ip_spool_add(ip_spool *spool, size_t size, ip_filler *fill, void *user, ip_item *item, ip_error *error) {
    *item = (ip_item){.descriptor = -1, .offset = spool->size, .size = size};
    spool->size += size;
    if (spool->size > spool->budget)
        return spill(spool, fill, user, item, error);
    uint8_t *room = ip_arena_take(&spool->memory, size);
    item->memory = room;
    return room ? fill(user, room, size, error) : ip_fail_memory(error);
}

static bool copy_next(void *user, uint8_t *room, size_t size, ip_error *error) {
    ip_item *rest = user;
    rest->offset += size;
    if (rest->descriptor >= 0)
        return ip_read_at(rest->descriptor, room, size, rest->offset - size) ||
               ip_fail_system(error, IP_ERROR_OUTPUT, "read", "a temporary file");
    memcpy(room, rest->memory, size);
    rest->memory += size;
    return true;
}

bool ip_spool_keep(ip_spool *spool, ip_item *item, ip_error *error) {
    ip_item rest = *item;
    return ip_spool_add(spool, item->size, copy_next, &rest, item, error);
}

void ip_spool_clear(ip_spool *spool) {
    if (spool->has_file)
        close(spool->file);
    spool->has_file = false;
    spool->size = 0;
    ip_arena_reset(&spool->memory);
}

void ip_spool_free(ip_spool *spool) {
    if (spool->has_file)
        close(spool->file);
    ip_arena_free(&spool->memory);
    *spool = (ip_spool){0};
}
