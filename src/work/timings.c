#include "work/timings.h"

#include "pipeline/pipeline.h"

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

// A joined step, such as invert+gamma, stands where its first stage does.
static int place_of(const ip_timing *timing, const ip_pipeline *pipeline) {
    static const char *const before[] = {"start CUDA", "pin memory", "read", "upload", "decode", "orientation"};
    static const char *const after[] = {"encode", "download", "wait for the GPU", "write"};
    size_t length = strcspn(timing->name, "+");
    for (int i = 0; i < (int)IP_COUNT_OF(before); i++)
        if (strlen(before[i]) == length && strncmp(timing->name, before[i], length) == 0)
            return i - (int)IP_COUNT_OF(before);
    for (int i = 0; i < (int)IP_COUNT_OF(after); i++)
        if (strcmp(timing->name, after[i]) == 0)
            return pipeline->use_count + 1 + i;
    const ip_stage *stage = ip_find_stage(timing->name, length);
    int place = 0;
    while (place < pipeline->use_count && pipeline->uses[place].stage != stage)
        place++;
    return place;
}

void ip_timings_sort(ip_timings *timings, const ip_pipeline *pipeline) {
    for (int i = 1; i < timings->count; i++) {
        ip_timing held = timings->entries[i];
        int place = place_of(&held, pipeline), at = i;
        for (; at > 0 && place_of(&timings->entries[at - 1], pipeline) > place; at--)
            timings->entries[at] = timings->entries[at - 1];
        timings->entries[at] = held;
    }
}
