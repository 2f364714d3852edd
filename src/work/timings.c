#include "work/timings.h"

#include <stdio.h>
#include <string.h>

void ip_timings_add(ip_timings *timings, const char *name, bool on_gpu, double seconds) {
    if (!timings)
        return;
    for (int i = 0; i < timings->count; i++) {
        ip_timing *entry = &timings->entries[i];
        if (entry->on_gpu == on_gpu && strncmp(entry->name, name, sizeof entry->name - 1) == 0) {
            entry->seconds += seconds;
            return;
        }
    }
    if (timings->count == IP_MAX_TIMINGS)
        return;
    ip_timing *entry = &timings->entries[timings->count++];
    *entry = (ip_timing){.on_gpu = on_gpu, .seconds = seconds};
    snprintf(entry->name, sizeof entry->name, "%s", name);
}

void ip_timings_merge(ip_timings *total, const ip_timings *part) {
    for (int i = 0; i < part->count; i++)
        ip_timings_add(total, part->entries[i].name, part->entries[i].on_gpu, part->entries[i].seconds);
}
