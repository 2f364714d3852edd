// From arguments, lists and folders to inputs.
#pragma once

#include "job/source/inputs.h"

// Finds and sorts them. A walk passes over `output_folder`, which may be NULL.
bool ip_inputs_gather(ip_inputs *inputs, const ip_job_options *options, const char *output_folder, ip_error *error);
