// Names the phases of a stream's work: as NVTX ranges for a profiler and, with a timer, as events for --timings.
#pragma once

#include "gpu/queue.h"
#include "work/timings.h"

IP_BEGIN_C

enum { IP_MAX_GPU_PHASES = 128 };

// Zeroed, it is ready.
typedef struct ip_gpu_timer {
    struct {
        const char *name;
        void *start, *end;
    } phases[IP_MAX_GPU_PHASES];
    int count;
} ip_gpu_timer;

// Phases do not nest. `timer` may be NULL, and `name` must last until ip_gpu_timer_collect.
void ip_gpu_begin_phase(ip_gpu_timer *timer, ip_gpu_queue *queue, const char *name);
void ip_gpu_end_phase(ip_gpu_timer *timer, ip_gpu_queue *queue);

// After ip_gpu_wait: adds the phases so far to `timings`, and forgets them.
void ip_gpu_timer_collect(ip_gpu_timer *timer, ip_timings *timings);
void ip_gpu_timer_free(ip_gpu_timer *timer);

IP_END_C
