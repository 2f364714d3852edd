// Bytes that wait: in memory up to a budget, and beyond that in a temporary file.
#pragma once

#include "engine/feed.h"
#include "os/spill.h"

// Set the budget and the file's folder, and zero the rest.
typedef struct ip_spool {
    size_t budget;
    ip_spill_file spill;

    ip_arena memory;
    uint64_t size; // of all that it holds
} ip_spool;

// Fills `room` with the next `size` bytes.
typedef bool ip_filler(void *user, uint8_t *room, size_t size, ip_error *error);

// The item lasts until the spool is cleared.
bool ip_spool_add(ip_spool *spool, size_t size, ip_filler *fill, void *user, ip_item *item, ip_error *error);
// Makes an item point at a copy.
bool ip_spool_keep(ip_spool *spool, ip_item *item, ip_error *error);
void ip_spool_clear(ip_spool *spool);
void ip_spool_free(ip_spool *spool);
