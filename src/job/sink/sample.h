// A sample: the inputs and members that are kept together or left out together.
#pragma once

#include "job/journal/record.h"
#include "job/source/members.h"

typedef struct ip_part {
    const ip_input *input;
    ip_role role;
    ip_record *row;      // NULL for a member that is only copied
    const char *details; // the end of that row, as JSON; NULL unless a worker has made it
    uint64_t hash;       // for --dedupe
    ip_item bytes;       // what is to be written: of listed outputs, one after the other
} ip_part;

typedef struct ip_sample_group {
    const ip_input *origin; // the job's input that it starts in: an archive or a file
    ip_part *parts;
    size_t count;
    bool left_out;  // none of it is written, but for the parts that belong to no sample
    ip_arena arena; // until the sample is done
} ip_sample_group;

static inline bool ip_part_is_good(const ip_part *part) {
    return !part->row || !ip_record_has_cause(part->row);
}

static inline int ip_part_output_count(const ip_part *part) {
    return part->row && part->row->output_count ? part->row->output_count : 1;
}

// NULL for a member that is only copied.
static inline ip_record *ip_part_record(const ip_part *part, int output) {
    return part->row && part->row->output_count ? &part->row->outputs[output] : part->row;
}

// False for an output that has no bytes to write: it failed, is dropped, or is there already.
bool ip_part_bytes(const ip_part *part, int output, ip_item *bytes);

// Fails or drops a part that has a row, and leaves its sample out: the other images are dropped for its sake.
bool ip_sample_reject(ip_sample_group *sample, ip_part *part, ip_record_type type, const char *cause, ip_error *error);
// The same for a part whose row says so already.
bool ip_sample_leave_out(ip_sample_group *sample, const ip_part *culprit, ip_error *error);

// Whether a row was dropped for another's sake.
bool ip_is_companion(const ip_record *row);
