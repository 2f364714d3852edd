// Finds the duplicates among hashes that are all known, on many threads, with the result of taking them one by one.
#pragma once

#include "job/sink/dedupe/prior.h"

// Sets each row's `original`, as the gatherer would judge its sample.
bool ip_sift(ip_prior_row *rows, size_t count, const ip_job_options *options, int threads, ip_error *error);
