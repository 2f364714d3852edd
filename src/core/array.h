// Arrays on the heap that grow by one item at a time. Their capacity follows from their count.
#pragma once

#include "core/portable.h"

#include <stdlib.h>

static inline bool ip_make_room(void **items, size_t count, size_t item_size) {
    if (count & (count + 1))
        return true;
    void *grown = realloc(*items, 2 * (count + 1) * item_size);
    *items = grown ? grown : *items;
    return grown != NULL;
}

// For one more than `count`. False when memory runs out.
#define IP_MAKE_ROOM(items, count) ip_make_room((void **)&(items), count, sizeof *(items))
