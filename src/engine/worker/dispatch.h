// Takes a work that was read through the CPU or the worker's lane, and on to the feed's sink. False stops the feed with
// the worker's error.
#pragma once

#include "engine/worker/state.h"

// Before each ticket: moves the worker onto a GPU once one is ready.
bool ip_worker_follow_gpus(ip_worker *self);

// A work that has failed is only delivered. In a lane it waits for its batch, unless it is put off to the backlog.
bool ip_worker_run(ip_worker *self, ip_work *work, ip_turn turn);

// Runs what the lane has collected, if there is one, and forgets the inputs.
bool ip_worker_finish_batch(ip_worker *self);
