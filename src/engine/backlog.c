#include "engine/backlog.h"

#include "core/array.h"

bool ip_backlog_add(ip_backlog *backlog, ip_put_off ticket) {
    pthread_mutex_lock(&backlog->lock);
    bool added = IP_MAKE_ROOM(backlog->tickets, backlog->count);
    if (added) {
        if (backlog->count == 0)
            backlog->first_index = ticket.index;
        backlog->tickets[backlog->count++] = ticket;
        backlog->sorted = false;
    }
    pthread_mutex_unlock(&backlog->lock);
    return added;
}

static int compare_seconds(const void *first, const void *second) {
    const ip_put_off *a = first, *b = second;
    return (a->seconds > b->seconds) - (a->seconds < b->seconds);
}

int ip_backlog_take(ip_backlog *backlog, int most, size_t most_bytes, size_t *indices) {
    pthread_mutex_lock(&backlog->lock);
    if (!backlog->sorted && backlog->count > 0)
        qsort(backlog->tickets, backlog->count, sizeof *backlog->tickets, compare_seconds);
    backlog->sorted = true;
    ip_put_off *tickets = backlog->tickets;
    size_t count = backlog->count, first = count;
    int taken = 0, kind = count ? tickets[count - 1].kind : 0;
    for (size_t bytes = 0; taken < most && first > 0; first--) {
        const ip_put_off *slowest = &tickets[first - 1];
        if (slowest->kind != kind)
            continue;
        if ((bytes += slowest->size) > most_bytes && taken > 0)
            break;
        indices[taken++] = slowest->index;
    }
    size_t kept = first;
    for (size_t i = first; i < count; i++)
        if (tickets[i].kind != kind)
            tickets[kept++] = tickets[i];
    backlog->count = kept;
    pthread_mutex_unlock(&backlog->lock);
    return taken;
}

void ip_backlog_free(ip_backlog *backlog) {
    free(backlog->tickets);
    backlog->tickets = NULL;
    backlog->count = 0;
}
