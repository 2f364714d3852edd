// What the files of a worker share: worker.c chooses what comes next, intake.c reads it, and dispatch.c runs it.
#pragma once

#include "engine/worker/lane.h"
#include "engine/worker/patience.h"

typedef struct ip_worker {
    ip_crew *crew;
    int number;
    bool stands_in; // on the client's thread, since no other can be started
    ip_workshop shop;
    ip_worker_lane lane;
    ip_feed *feed;        // that it has joined
    size_t held;          // of the budget; it stays at its peak, as the arenas do
    size_t largest_image; // the host memory that the batch's most demanding image may need
    ip_experience experience;
    ip_error error;
} ip_worker;

static inline void ip_worker_share_threads(ip_worker *self) {
    self->shop.threads = ip_max(self->crew->options.threads / ip_max(ip_workers_wanted(self->crew), 1), 1);
}
