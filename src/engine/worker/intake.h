// Reads a ticket or a page within the memory budget, and has it run. False stops the feed with the worker's error.
#pragma once

#include "engine/worker/state.h"

// A file with several pages goes onto the feed's shelf instead.
bool ip_worker_take_ticket(ip_worker *self, size_t index, ip_turn turn);

bool ip_worker_take_page(ip_worker *self, const ip_ticket *page);
