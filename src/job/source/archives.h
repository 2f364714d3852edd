// Threads that read several archives ahead of the engine, and hand their pieces over in order.
#pragma once

#include "job/source/members.h"

typedef struct ip_archives ip_archives;

// For the inputs from `first` to `end` that are not resumed, which all are archives. The pieces take about `memory`.
// `reading` brings the options, the inputs and the spill folder.
ip_archives *ip_archives_open(ip_reading reading, size_t first, size_t end, int threads, size_t memory,
                              ip_error *error);

// Waits for what comes next, and gives all that is ready; NULL at the end, or with `error`. In order, the pieces follow
// each other without a gap. Otherwise they are the next ones of several archives.
ip_piece *ip_archives_take(ip_archives *all, bool in_order, ip_error *error);

// The first input that has pieces to come, or the end.
size_t ip_archives_reached(const ip_archives *all);

void ip_archives_close(ip_archives *all);
