// A worker's way from the CPU onto a GPU, and back if that fails.
#pragma once

#include "engine/crew.h"
#include "gpu/lane.h"

// Zeroed, the worker is on the CPU and has tried nothing.
typedef struct ip_worker_lane {
    ip_lane *open, *unopened;
    size_t pinned_bytes;
    bool prepared, tried, widened;
    ip_error error; // why there is none, once it was tried
} ip_worker_lane;

// Takes the next step towards a GPU, once one is asked for. `client` brings the lane's shop and callbacks.
void ip_worker_lane_follow(ip_worker_lane *lane, ip_crew *crew, int worker, const ip_feed *feed,
                           ip_lane_options client);

// Between batches. Slow files make up for their wait only in large batches, so a lane that keeps meeting them grows.
void ip_worker_lane_fit(ip_worker_lane *lane, ip_crew *crew, const ip_feed *feed);

// After its GPU has failed.
void ip_worker_lane_give_up(ip_worker_lane *lane, ip_crew *crew, const ip_error *cause);

void ip_worker_lane_close(ip_worker_lane *lane, const ip_crew *crew);
