// A job takes files, folders and lists through a recipe, and writes pictures, a stacked tensor and a report.
#pragma once

#include "job/request.h"

// True when every input was tried, whether or not some failed, and when --fail-fast ended the job at a failed one.
// Otherwise `error` says why the job stopped; after IP_ERROR_USAGE nothing was written. File names in that message are
// already escaped for a terminal. Either way `summary` is filled, and the caller frees it.
bool ip_job_run(const ip_job_options *options, ip_job_summary *summary, ip_error *error);
void ip_job_summary_free(ip_job_summary *summary);
