// A worker takes tickets one by one. On the CPU it finishes each at once; with a lane it collects them into batches.
// The same thread reads a file and delivers its result, so no image is ever handed from one thread to another.
#pragma once

#include "engine/worker_lane.h"

typedef struct ip_worker {
    ip_crew *crew;
    int number;
    bool stands_in; // on the client's thread, since no other can be started
    ip_workshop shop;
    ip_worker_lane lane;
    ip_feed *feed;        // that it has joined
    size_t held;          // of the budget; it stays at its peak, as the arenas do
    size_t largest_image; // the host memory that the batch's most demanding image may need
    double usual_seconds; // of a file's serial pass on the GPU, lately
    size_t files_seen;
    ip_error error;
} ip_worker;

void ip_worker_start(ip_worker *self, ip_crew *crew, int number);

// Works on the next feed until it has no ticket left. False when the engine closes, or has no more use for this worker.
bool ip_worker_serve(ip_worker *self);

// Leaves the timings.
void ip_worker_end(ip_worker *self);
