#include "job/sink/sequencer.h"

#include "os/files.h"

#include <stdalign.h>
#include <stdlib.h>

// Copying this much takes less time than giving up the lock and taking it again.
enum { QUICK_COPY = 2048 };

typedef struct ip_sequenced {
    struct ip_sequenced *next_spare;
    size_t size, capacity;
    bool spilled;
    uint64_t offset; // in the temporary file
    alignas(max_align_t) uint8_t bytes[];
} item;

static void *run_consumer(void *argument);

bool ip_sequencer_start(ip_sequencer *sequencer, ip_error *error) {
    sequencer->waiting = calloc(sequencer->count + 1, sizeof(item *));
    if (!sequencer->waiting)
        return ip_fail_memory(error);
    // It is held for moments, by every worker for every file, so spinning a little beats sleeping.
    sequencer->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    pthread_cond_init(&sequencer->room, NULL);
    pthread_cond_init(&sequencer->has_next, NULL);
    sequencer->has_thread =
        sequencer->wants_thread && pthread_create(&sequencer->thread, NULL, run_consumer, sequencer) == 0;
    return true;
}

// Blocks are used again. Given back to malloc, a stack's large entries would pile up in every thread's own heap.
static item *take_block(ip_sequencer *sequencer, size_t size) {
    item *block = sequencer->spares;
    if (block) {
        sequencer->spares = block->next_spare;
        if (block->capacity >= size)
            return block;
        free(block);
    }
    size_t capacity = size + size / 8;
    block = malloc(sizeof *block + capacity);
    if (block)
        block->capacity = capacity;
    return block;
}

static void give_back(ip_sequencer *sequencer, item *block) {
    block->next_spare = sequencer->spares;
    sequencer->spares = block;
}

static bool must_wait_on_disk(const ip_sequencer *sequencer, size_t number, size_t size) {
    return number != sequencer->next && sequencer->held_bytes > 0 && sequencer->held_bytes + size > sequencer->budget;
}

// Called with the lock. Finds the item a place in memory or in the file.
static item *reserve(ip_sequencer *sequencer, size_t number, size_t size, ip_error *error) {
    while (sequencer->consuming && must_wait_on_disk(sequencer, number, size))
        pthread_cond_wait(&sequencer->room, &sequencer->lock);
    bool spills = must_wait_on_disk(sequencer, number, size);
    if (spills && !ip_spill_open(&sequencer->spill, error))
        return NULL;
    item *place = spills ? malloc(sizeof *place) : take_block(sequencer, size);
    if (!place) {
        (void)ip_fail_memory(error);
        return NULL;
    }
    place->size = size;
    place->spilled = spills;
    if (spills) {
        place->offset = sequencer->spilled_items++ ? sequencer->spill_end : 0;
        sequencer->spill_end = place->offset + size;
    } else {
        sequencer->held_bytes += size;
    }
    return place;
}

static bool fill(const ip_sequencer *sequencer, item *filled, const ip_bytes *parts, int count) {
    size_t at = 0;
    for (int i = 0; i < count; at += parts[i++].size) {
        if (filled->spilled && !ip_write_at(sequencer->spill.descriptor, parts[i], filled->offset + at))
            return false;
        if (!filled->spilled && parts[i].size)
            memcpy(filled->bytes + at, parts[i].data, parts[i].size);
    }
    return true;
}

static bool consume(ip_sequencer *sequencer, size_t number, const item *taken, ip_error *error) {
    if (!taken->spilled)
        return sequencer->consume(sequencer->user, number, taken->bytes, error);
    ip_arena_reset(&sequencer->read_back);
    uint8_t *bytes = ip_arena_take(&sequencer->read_back, taken->size);
    if (!bytes)
        return ip_fail_memory(error);
    return ip_read_at(sequencer->spill.descriptor, bytes, taken->size, taken->offset)
               ? sequencer->consume(sequencer->user, number, bytes, error)
               : ip_fail_system(error, IP_ERROR_OUTPUT, "read a temporary file in", sequencer->spill.folder);
}

// Called with the lock, which it gives up around each item.
static bool consume_in_line(ip_sequencer *sequencer, ip_error *error) {
    if (sequencer->consuming || sequencer->stopped)
        return true;
    sequencer->consuming = true;
    bool good = true;
    while (good && sequencer->waiting[sequencer->next]) {
        size_t number = sequencer->next++;
        item *taken = sequencer->waiting[number];
        sequencer->waiting[number] = NULL;
        pthread_mutex_unlock(&sequencer->lock);
        good = consume(sequencer, number, taken, error);
        pthread_mutex_lock(&sequencer->lock);
        if (taken->spilled) {
            sequencer->spilled_items--;
            free(taken);
        } else {
            sequencer->held_bytes -= taken->size;
            give_back(sequencer, taken);
        }
        pthread_cond_signal(&sequencer->room);
    }
    sequencer->stopped = !good;
    sequencer->consuming = false;
    pthread_cond_broadcast(&sequencer->room);
    return good;
}

static void *run_consumer(void *argument) {
    ip_sequencer *sequencer = argument;
    ip_error error;
    pthread_mutex_lock(&sequencer->lock);
    bool good;
    while ((good = consume_in_line(sequencer, &error)) && !sequencer->ending)
        pthread_cond_wait(&sequencer->has_next, &sequencer->lock);
    if (!good)
        sequencer->failure = error;
    pthread_mutex_unlock(&sequencer->lock);
    return NULL;
}

static bool check_thread(const ip_sequencer *sequencer, ip_error *error) {
    if (sequencer->failure.kind)
        *error = sequencer->failure;
    return !sequencer->failure.kind;
}

static void end_thread(ip_sequencer *sequencer) {
    if (!sequencer->has_thread)
        return;
    pthread_mutex_lock(&sequencer->lock);
    sequencer->ending = true;
    pthread_cond_signal(&sequencer->has_next);
    pthread_mutex_unlock(&sequencer->lock);
    pthread_join(sequencer->thread, NULL);
    sequencer->has_thread = false;
}

bool ip_sequencer_put(ip_sequencer *sequencer, size_t number, const ip_bytes *parts, int count, ip_error *error) {
    size_t size = ip_parts_size(parts, count);
    pthread_mutex_lock(&sequencer->lock);
    item *added = reserve(sequencer, number, size, error);
    if (!added) {
        pthread_mutex_unlock(&sequencer->lock);
        return false;
    }
    bool slow = added->spilled || size > QUICK_COPY;
    if (slow)
        pthread_mutex_unlock(&sequencer->lock);
    if (!fill(sequencer, added, parts, count)) {
        ip_spill_fail_writing(&sequencer->spill, error);
        free(added);
        return false;
    }
    if (slow)
        pthread_mutex_lock(&sequencer->lock);
    sequencer->waiting[number] = added;
    bool wakes = sequencer->has_thread && !sequencer->consuming && number == sequencer->next;
    bool good = sequencer->has_thread ? check_thread(sequencer, error) : consume_in_line(sequencer, error);
    pthread_mutex_unlock(&sequencer->lock);
    if (wakes)
        pthread_cond_signal(&sequencer->has_next);
    return good;
}

bool ip_sequencer_drain(ip_sequencer *sequencer, ip_error *error) {
    end_thread(sequencer);
    bool good = check_thread(sequencer, error);
    pthread_mutex_lock(&sequencer->lock);
    while (good && !sequencer->stopped && sequencer->next < sequencer->count) {
        if (sequencer->waiting[sequencer->next])
            good = consume_in_line(sequencer, error);
        else
            sequencer->next++;
    }
    pthread_mutex_unlock(&sequencer->lock);
    return good;
}

void ip_sequencer_free(ip_sequencer *sequencer) {
    if (!sequencer->waiting)
        return;
    end_thread(sequencer);
    for (size_t i = sequencer->next; i < sequencer->count; i++)
        free(sequencer->waiting[i]);
    for (item *spare; (spare = sequencer->spares); free(spare))
        sequencer->spares = spare->next_spare;
    ip_arena_free(&sequencer->read_back);
    free(sequencer->waiting);
    sequencer->waiting = NULL;
    ip_spill_close(&sequencer->spill);
    pthread_cond_destroy(&sequencer->has_next);
    pthread_cond_destroy(&sequencer->room);
    pthread_mutex_destroy(&sequencer->lock);
}
