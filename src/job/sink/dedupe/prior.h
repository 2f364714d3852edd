// The hashes in the reports of a first run, in the order in which one job over all inputs would meet them.
#pragma once

#include "core/index.h"
#include "job/source/inputs.h"

typedef struct ip_prior_row {
    uint64_t hash;
    size_t name;       // where its path starts in the names
    uint32_t input;    // the job's input that it is, or is a member of
    uint32_t original; // 1 + the number of the row that it duplicates, or 0
    bool has_hash;     // else it failed or was dropped
    bool continues_sample;
} ip_prior_row;

// Zeroed, it is empty.
typedef struct ip_prior_hashes {
    ip_prior_row *rows;
    size_t count;
    ip_text names;
    ip_index by_path;
} ip_prior_hashes;

// Rows of other inputs than these are passed over. Fails with wrong usage.
bool ip_prior_read(ip_prior_hashes *prior, const ip_job_options *options, const ip_inputs *inputs, ip_error *error);
const ip_prior_row *ip_prior_find(const ip_prior_hashes *prior, const char *path);
void ip_prior_free(ip_prior_hashes *prior);

static inline const char *ip_prior_path(const ip_prior_hashes *prior, const ip_prior_row *row) {
    return prior->names.data + row->name;
}
