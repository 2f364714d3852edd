// --dedupe: which inputs are near an earlier one that was kept. That is found out as the results come, in order, or
// with --hashes before any work.
#pragma once

#include "job/journal/record.h"
#include "job/sink/dedupe/near.h"
#include "job/sink/dedupe/prior.h"

// Zeroed, it drops nothing.
typedef struct ip_dedupe {
    bool compares; // the results, as they come
    int slot;
    ip_near_set kept;
    size_t *labels; // where the name of each starts
    ip_text names;

    ip_prior_hashes prior; // with --hashes
} ip_dedupe;

// The report slot of the pipeline's first `phash`, or -1.
int ip_hash_slot_of(const ip_pipeline *pipeline);

// The inputs are those of all shards.
bool ip_dedupe_start(ip_dedupe *dedupe, const ip_job_options *options, const ip_inputs *inputs, int threads,
                     ip_error *error);
void ip_dedupe_free(ip_dedupe *dedupe);

// From any thread.
uint64_t ip_dedupe_hash_of(const ip_dedupe *dedupe, const ip_outcome *outcome);

typedef struct ip_duplicate {
    const char *original; // until another is kept
    char reason[64];
} ip_duplicate;

bool ip_dedupe_find(const ip_dedupe *dedupe, uint64_t hash, ip_duplicate *found);
bool ip_dedupe_keep(ip_dedupe *dedupe, uint64_t hash, const char *path, ip_error *error);
// The last that were kept, as far as they are members of this archive.
void ip_dedupe_forget(ip_dedupe *dedupe, const char *archive);

// With --hashes, a duplicate is dropped, and an input that they lack fails. From any thread.
bool ip_dedupe_admits(const ip_dedupe *dedupe, const char *path, ip_error *error);
const char *ip_dedupe_prior_original(const ip_dedupe *dedupe, const char *path);
