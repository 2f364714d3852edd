#include "job/sink/sample.h"

#include <stdio.h>
#include <string.h>

#define COMPANION "its sample is left out because of "

bool ip_sample_leave_out(ip_sample_group *sample, const ip_part *culprit, ip_error *error) {
    size_t size = sizeof COMPANION + strlen(culprit->input->path);
    char *reason = ip_arena_take(&sample->arena, size);
    if (!reason)
        return ip_fail_memory(error);
    snprintf(reason, size, COMPANION "%s", culprit->input->path);
    for (ip_part *part = sample->parts; part < sample->parts + sample->count; part++) {
        if (part->row && ip_part_is_good(part)) {
            part->row->type = IP_RECORD_DROPPED;
            part->row->cause = reason;
        }
    }
    sample->left_out = true;
    return true;
}

bool ip_sample_reject(ip_sample_group *sample, ip_part *part, ip_record_type type, const char *cause, ip_error *error) {
    part->row->type = type;
    part->row->cause = ip_arena_copy(&sample->arena, cause, strlen(cause) + 1);
    return part->row->cause ? ip_sample_leave_out(sample, part, error) : ip_fail_memory(error);
}

bool ip_is_companion(const ip_record *row) {
    return strncmp(row->cause, COMPANION, strlen(COMPANION)) == 0;
}
