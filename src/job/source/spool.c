#include "job/source/spool.h"

#include "os/files.h"

#include <string.h>

static bool spill(ip_spool *spool, ip_filler *fill, void *user, ip_item *item, ip_error *error) {
    if (!ip_spill_open(&spool->spill, error))
        return false;
    item->descriptor = spool->spill.descriptor;
    uint8_t block[64 << 10];
    for (size_t done = 0; done < item->size; done += sizeof block) {
        ip_bytes bytes = {block, ip_min_size(item->size - done, sizeof block)};
        if (!fill(user, block, bytes.size, error))
            return false;
        if (!ip_write_at(spool->spill.descriptor, bytes, item->offset + done))
            return ip_spill_fail_writing(&spool->spill, error);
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
    ip_spill_close(&spool->spill);
    spool->size = 0;
    ip_arena_reset(&spool->memory);
}

void ip_spool_free(ip_spool *spool) {
    ip_spill_close(&spool->spill);
    ip_arena_free(&spool->memory);
    *spool = (ip_spool){0};
}
