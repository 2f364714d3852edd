// The lists of --files-from, as people's tools save them.
#pragma once

#include "job/request.h"

// Each path is ended by a NUL.
bool ip_read_list(const ip_job_options *options, ip_text *paths, ip_error *error);
