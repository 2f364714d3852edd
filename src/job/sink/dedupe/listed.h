// The hashes in the reports of a first run, in the order in which one job over all inputs would meet them.
#pragma once

#include "core/index.h"
#include "job/source/inputs.h"

typedef struct ip_listed_row {
    uint64_t hash;
    size_t name;       // where its path starts in the names
    uint32_t input;    // the job's input that it is, or is a member of
    uint32_t original; // 1 + the number of the row that it duplicates, or 0
    bool has_hash;     // else it failed or was dropped
    bool continues_sample;
} ip_listed_row;

// Zeroed, it is empty.
typedef struct ip_listed {
    ip_listed_row *rows;
    size_t count;
    ip_text names;
    ip_index by_path;
} ip_listed;

// Rows of other inputs than these are passed over. Fails with wrong usage.
bool ip_listed_read(ip_listed *listed, const ip_job_options *options, const ip_inputs *inputs, ip_error *error);
const ip_listed_row *ip_listed_find(const ip_listed *listed, const char *path);
void ip_listed_free(ip_listed *listed);

static inline const char *ip_listed_path(const ip_listed *listed, const ip_listed_row *row) {
    return listed->names.data + row->name;
}
