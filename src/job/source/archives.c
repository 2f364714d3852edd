#include "job/source/archives.h"

#include "os/machine.h"

#include <stdlib.h>

enum {
    MOST_READERS = 16,
    // Two archives, the spools of three pieces, and an output's two files; as much again is left to the workers.
    DESCRIPTORS_A_READER = 16,
    // What a reader fills, has ready and has in the engine, and what a sample may add.
    PIECES_A_READER = 4,
    LARGEST_PIECE = 64 << 20,
    COST_OF_A_PIECE = 128 << 10,
};

typedef struct slot {
    ip_archives *all;
    ip_input *archive;
    ip_piece *ready, *newest;
    size_t ready_bytes;
    bool exhausted;
} slot;

struct ip_archives {
    ip_reading reading;
    size_t end;
    pthread_mutex_t lock;
    pthread_cond_t has_room, has_piece;
    atomic_bool stopped;
    bool out_of_memory;
    pthread_t readers[MOST_READERS];
    size_t width; // the readers
    size_t count, head, started;
    slot slots[];
};

// A reader stays with the bytes that it holds until they are taken, so that they are bounded.
static bool publish(void *user, ip_piece *piece) {
    slot *own = user;
    ip_archives *all = own->all;
    bool holds_bytes = piece->spool.size > 0, is_last = piece->is_last;
    pthread_mutex_lock(&all->lock);
    *(own->ready ? &own->newest->next : &own->ready) = piece;
    own->newest = piece;
    own->ready_bytes += piece->spool.size + COST_OF_A_PIECE;
    pthread_cond_signal(&all->has_piece);
    while (!all->stopped && own->ready && (is_last ? holds_bytes : own->ready_bytes >= all->reading.piece_bytes))
        pthread_cond_wait(&all->has_room, &all->lock);
    pthread_mutex_unlock(&all->lock);
    return !all->stopped;
}

// Taking plain tars moves the head past them, so the next ones are listed while the engine works.
static void *run_reader(void *argument) {
    ip_archives *all = argument;
    pthread_mutex_lock(&all->lock);
    while (!all->stopped && all->started < all->count) {
        if (all->started >= all->head + all->width) {
            pthread_cond_wait(&all->has_room, &all->lock);
            continue;
        }
        slot *own = &all->slots[all->started++];
        pthread_mutex_unlock(&all->lock);
        bool read = ip_read_members(&all->reading, own->archive, publish, own);
        pthread_mutex_lock(&all->lock);
        all->out_of_memory = all->out_of_memory || !read;
        pthread_cond_signal(&all->has_piece);
    }
    pthread_mutex_unlock(&all->lock);
    return NULL;
}

ip_archives *ip_archives_open(ip_reading reading, size_t first, size_t end, int threads, size_t memory,
                              ip_error *error) {
    ip_archives *all = calloc(1, sizeof *all + (end - first) * sizeof *all->slots);
    if (!all) {
        (void)ip_fail_memory(error);
        return NULL;
    }
    *all = (ip_archives){reading, end, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER};
    for (size_t i = first; i < end; i++)
        if (reading.inputs->items[i].action != IP_ACTION_RESUMED)
            all->slots[all->count++] = (slot){all, &reading.inputs->items[i]};
    int affordable = ip_clamp(ip_spare_descriptors() / DESCRIPTORS_A_READER, 1, ip_min(threads, MOST_READERS));
    size_t wanted = ip_max_size(ip_min_size((size_t)affordable, all->count), 1);
    all->reading.piece_bytes = ip_min_size(memory / PIECES_A_READER / wanted + 1, LARGEST_PIECE);
    all->reading.stopped = &all->stopped;
    pthread_mutex_lock(&all->lock);
    while (all->width < wanted && pthread_create(&all->readers[all->width], NULL, run_reader, all) == 0)
        all->width++;
    pthread_mutex_unlock(&all->lock);
    if (all->width > 0)
        return all;
    free(all);
    ip_set_error(error, IP_ERROR_MEMORY, "cannot start a thread to read archives");
    return NULL;
}

// Archives that are written side by side start together. One pipe may wait for another, so only the first is awaited.
static bool is_due(const ip_archives *all, size_t end, bool in_order) {
    for (size_t i = all->head; i < end; i++) {
        const slot *each = &all->slots[i];
        if (i > all->head && (in_order || each->archive->type == IP_INPUT_STREAM))
            break;
        if (!each->ready && !each->exhausted)
            return false;
    }
    return true;
}

ip_piece *ip_archives_take(ip_archives *all, bool in_order, ip_error *error) {
    ip_piece *taken = NULL, **link = &taken;
    error->kind = IP_ERROR_NONE;
    pthread_mutex_lock(&all->lock);
    size_t end = ip_min_size(all->head + all->width, all->count);
    while (!all->out_of_memory && !is_due(all, end, in_order))
        pthread_cond_wait(&all->has_piece, &all->lock);
    if (all->out_of_memory)
        (void)ip_fail_memory(error);
    for (slot *each = all->slots + all->head; !error->kind && each < all->slots + end; each++) {
        if (each->ready) {
            *link = each->ready;
            link = &each->newest->next;
            each->exhausted = each->newest->is_last;
            each->ready = NULL;
            each->ready_bytes = 0;
        }
        if (in_order && !each->exhausted)
            break;
    }
    while (all->head < all->count && all->slots[all->head].exhausted)
        all->head++;
    pthread_cond_broadcast(&all->has_room);
    pthread_mutex_unlock(&all->lock);
    return taken;
}

size_t ip_archives_reached(const ip_archives *all) {
    return all->head < all->count ? (size_t)(all->slots[all->head].archive - all->reading.inputs->items) : all->end;
}

void ip_archives_close(ip_archives *all) {
    pthread_mutex_lock(&all->lock);
    all->stopped = true;
    pthread_cond_broadcast(&all->has_room);
    pthread_mutex_unlock(&all->lock);
    for (size_t i = 0; i < all->width; i++)
        pthread_join(all->readers[i], NULL);
    for (size_t i = 0; i < all->count; i++)
        ip_pieces_free(all->slots[i].ready);
    pthread_cond_destroy(&all->has_piece);
    pthread_cond_destroy(&all->has_room);
    pthread_mutex_destroy(&all->lock);
    free(all);
}
