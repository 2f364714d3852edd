// A worker takes tickets one by one. On the CPU it finishes each at once; with a lane it collects them into batches.
// The same thread reads a file and delivers its result, so no image is ever handed from one thread to another.
#pragma once

#include "engine/worker/state.h"

void ip_worker_start(ip_worker *self, ip_crew *crew, int number);

// Works on the next feed until it has no ticket left. False when the engine closes, or has no more use for this worker.
bool ip_worker_serve(ip_worker *self);

// Leaves the timings.
void ip_worker_end(ip_worker *self);
