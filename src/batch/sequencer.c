#include "batch/sequencer.h"

#include "batch/files.h"

#include <fcntl.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct ip_sequenced {
    size_t size;
    bool spilled;
    uint64_t offset; // in the temporary file
    alignas(max_align_t) uint8_t bytes[];
} item;

bool ip_sequencer_start(ip_sequencer *sequencer, ip_error *error) {
    sequencer->waiting = calloc(sequencer->count + 1, sizeof(item *));
    if (!sequencer->waiting)
        return ip_fail_memory(error);
    if (!sequencer->spill_folder)
        sequencer->spill_folder = getenv("TMPDIR");
    if (!sequencer->spill_folder || !*sequencer->spill_folder)
        sequencer->spill_folder = "/tmp";
    sequencer->spill_file = -1;
    pthread_mutex_init(&sequencer->lock, NULL);
    pthread_cond_init(&sequencer->room, NULL);
    return true;
}

static int open_spill_file(const char *folder) {
    int file = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    char path[PATH_MAX];
    if (file < 0 && snprintf(path, sizeof path, "%s/.imgpipe-XXXXXX", folder) < PATH_MAX) {
        file = mkostemp(path, O_CLOEXEC);
        if (file >= 0)
            unlink(path);
    }
    return file;
}

// Finds the item a place in memory or in the file.
static bool reserve(ip_sequencer *sequencer, size_t number, item *place) {
    pthread_mutex_lock(&sequencer->lock);
    while (sequencer->consuming && number != sequencer->next && sequencer->held_bytes > sequencer->budget)
        pthread_cond_wait(&sequencer->room, &sequencer->lock);
    place->spilled = number != sequencer->next && sequencer->held_bytes > sequencer->budget;
    if (place->spilled) {
        if (sequencer->spill_file < 0)
            sequencer->spill_file = open_spill_file(sequencer->spill_folder);
        place->offset = sequencer->spilled_items++ ? sequencer->spill_end : 0;
        sequencer->spill_end = place->offset + place->size;
    } else {
        sequencer->held_bytes += place->size;
    }
    bool reserved = !place->spilled || sequencer->spill_file >= 0;
    pthread_mutex_unlock(&sequencer->lock);
    return reserved;
}

static bool fill(const ip_sequencer *sequencer, item *filled, const ip_bytes *parts, int count) {
    size_t at = 0;
    for (int i = 0; i < count; at += parts[i++].size) {
        if (filled->spilled && !ip_write_at(sequencer->spill_file, parts[i], filled->offset + at))
            return false;
        if (!filled->spilled && parts[i].size)
            memcpy(filled->bytes + at, parts[i].data, parts[i].size);
    }
    return true;
}

static bool consume(ip_sequencer *sequencer, size_t number, item *taken, ip_error *error) {
    if (!taken->spilled)
        return sequencer->consume(sequencer->user, number, taken->bytes, error);
    uint8_t *bytes = malloc(taken->size);
    if (!bytes)
        return ip_fail_memory(error);
    bool good = ip_read_at(sequencer->spill_file, bytes, taken->size, taken->offset)
                    ? sequencer->consume(sequencer->user, number, bytes, error)
                    : ip_fail_system(error, IP_ERROR_OUTPUT, "read a temporary file in", sequencer->spill_folder);
    free(bytes);
    return good;
}

// Called with the lock, which it gives up around each item.
static bool consume_in_line(ip_sequencer *sequencer, ip_error *error) {
    if (sequencer->consuming || sequencer->stopped)
        return true;
    sequencer->consuming = true;
    bool good = true;
    while (good && sequencer->waiting[sequencer->next]) {
        size_t number = sequencer->next++;
        item *taken = sequencer->waiting[number], place = *taken;
        sequencer->waiting[number] = NULL;
        pthread_mutex_unlock(&sequencer->lock);
        good = consume(sequencer, number, taken, error);
        free(taken);
        pthread_mutex_lock(&sequencer->lock);
        sequencer->spilled_items -= place.spilled;
        sequencer->held_bytes -= place.spilled ? 0 : place.size;
        pthread_cond_signal(&sequencer->room);
    }
    sequencer->stopped = !good;
    sequencer->consuming = false;
    pthread_cond_broadcast(&sequencer->room);
    return good;
}

bool ip_sequencer_put(ip_sequencer *sequencer, size_t number, const ip_bytes *parts, int count, ip_error *error) {
    item place = {.size = ip_parts_size(parts, count)};
    if (!reserve(sequencer, number, &place))
        return ip_fail_system(error, IP_ERROR_OUTPUT, "make a temporary file in", sequencer->spill_folder);
    item *added = malloc(sizeof *added + (place.spilled ? 0 : place.size));
    if (!added)
        return ip_fail_memory(error);
    *added = place;
    if (!fill(sequencer, added, parts, count)) {
        ip_set_system_error(error, IP_ERROR_OUTPUT, "write a temporary file in", sequencer->spill_folder);
        free(added);
        return false;
    }
    pthread_mutex_lock(&sequencer->lock);
    sequencer->waiting[number] = added;
    bool good = consume_in_line(sequencer, error);
    pthread_mutex_unlock(&sequencer->lock);
    return good;
}

bool ip_sequencer_drain(ip_sequencer *sequencer, ip_error *error) {
    bool good = true;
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
    for (size_t i = sequencer->next; i < sequencer->count; i++)
        free(sequencer->waiting[i]);
    free(sequencer->waiting);
    sequencer->waiting = NULL;
    ip_close(&sequencer->spill_file);
    pthread_cond_destroy(&sequencer->room);
    pthread_mutex_destroy(&sequencer->lock);
}
