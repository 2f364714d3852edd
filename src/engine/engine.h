// Takes images from sources through a recipe to sinks, on the CPU, the GPUs or both. It is opened once and fed for as
// long as its client likes. It knows no path, journal or report.
#pragma once

#include "engine/crew.h"

typedef struct ip_engine ip_engine;

// Workers start with the first tickets. With IP_DEVICE_GPU, CUDA starts now, and a failure stops the first feed.
ip_engine *ip_engine_open(const ip_engine_options *options, ip_error *error);

// For an engine with `gpu_memory`: waits for its GPU, and gives the device, or -1 with the cause in `error`.
int ip_engine_gpu(ip_engine *engine, ip_error *error);

int ip_engine_most_workers(const ip_engine *engine);

// A hint for `auto`, before a feed is known in full: at least `count` tickets will come, and `sample` is the header of
// one, or NULL if it has none. False when no more hints are of use.
bool ip_engine_expect(ip_engine *engine, size_t count, const ip_header *sample);

// Feeds are taken up in turn, and any thread may submit or wait. A feed must last until its wait has returned.
void ip_engine_submit(ip_engine *engine, ip_feed *feed);

// True when every ticket was delivered. After a stop, tickets already opened may never be.
bool ip_engine_wait(ip_engine *engine, ip_feed *feed, ip_error *error);

typedef struct ip_engine_totals {
    ip_timings timings;
    ip_error gpu_failure; // that `auto` went on from, if any
} ip_engine_totals;

// Finishes the feeds first. `totals` may be NULL, and so may the engine.
void ip_engine_close(ip_engine *engine, ip_engine_totals *totals);
