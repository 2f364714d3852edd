// A run of steps that strips of rows pass through together. Only its last image is whole; each earlier one is a
// window of rows that slides down, and stays in cache.
#pragma once

#include "pipeline/plan.h"

IP_BEGIN_C

enum { IP_LONGEST_CHAIN = 8 };

// C++ has no spelling for C's atomics, and only passes this on.
#ifdef __cplusplus
struct ip_flag;
#else
typedef _Atomic bool ip_flag;
#endif

typedef struct ip_chain {
    ip_step *const *steps;
    int count;
    int makers; // the first steps, which make images; the rest measure the last of these
    ip_shape target;
    int strip_rows, strip_count;

    // The layout of one thread's workspace.
    int window_rows[IP_LONGEST_CHAIN];
    size_t offsets[IP_LONGEST_CHAIN]; // of a maker's window, or of a measuring step's words
    size_t workspace_size;            // the scratch comes first
} ip_chain;

// The longest chain that starts at this step.
ip_chain ip_chain_at(const ip_plan *plan, int first_step, int threads);

// Whether its first step, on one thread, is asked for each row at most once, from the top down.
bool ip_chain_runs_downward(const ip_chain *chain);

typedef struct ip_chain_share {
    const ip_chain *chain;
    ip_isa isa;
    ip_image source, target;
    uint64_t *last_measurement;
    uint8_t *workspace;
    int first_strip, end_strip;
    double *seconds;          // by step; optional
    const ip_flag *cancelled; // optional: it stops at the next strip
} ip_chain_share;

// One thread's part. It leaves its measurements in its workspace.
void ip_chain_run(const ip_chain_share *share);

IP_END_C
