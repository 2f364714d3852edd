#include "job/sink/sample.h"

#include <stdio.h>
#include <string.h>

#define COMPANION "its sample is left out because of "

bool ip_part_bytes(const ip_part *part, int output, ip_item *bytes) {
    const ip_record *record = ip_part_record(part, output);
    *bytes = part->bytes;
    if (ip_is_kept(part->input, output) || (record && ip_record_has_cause(record)))
        return false;
    if (!record || !part->row || record == part->row)
        return true;
    size_t before = 0;
    for (int i = 0; i < output; i++)
        before += ip_is_kept(part->input, i) ? 0 : part->row->outputs[i].output_size;
    *bytes = ip_item_slice(*bytes, before, record->output_size);
    return true;
}

static void leave_out(const ip_part *part, const char *reason) {
    ip_record *row = part->row;
    if (ip_part_is_good(part)) {
        row->type = IP_RECORD_DROPPED;
        row->cause = reason;
    }
    for (int i = 0; i < row->output_count; i++) {
        ip_record *output = &row->outputs[i];
        if (ip_record_has_cause(output) || ip_is_kept(part->input, i))
            continue;
        output->type = IP_RECORD_DROPPED;
        output->cause = row->type == IP_RECORD_DROPPED ? row->cause : reason;
        output->duplicate_of = row->duplicate_of;
    }
}

bool ip_sample_leave_out(ip_sample_group *sample, const ip_part *culprit, ip_error *error) {
    size_t size = sizeof COMPANION + strlen(culprit->input->path);
    char *reason = ip_arena_take(&sample->arena, size);
    if (!reason)
        return ip_fail_memory(error);
    snprintf(reason, size, COMPANION "%s", culprit->input->path);
    for (const ip_part *part = sample->parts; part < sample->parts + sample->count; part++)
        if (part->row)
            leave_out(part, reason);
    sample->left_out = true;
    return true;
}

bool ip_sample_reject(ip_sample_group *sample, ip_part *part, ip_record_type type, const char *cause, ip_error *error) {
    part->row->type = type;
    part->row->cause = ip_arena_copy_string(&sample->arena, cause);
    return part->row->cause ? ip_sample_leave_out(sample, part, error) : ip_fail_memory(error);
}

bool ip_is_companion(const ip_record *row) {
    return ip_starts_with(row->cause, COMPANION);
}
