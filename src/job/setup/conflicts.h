// Options that contradict each other, the target or the inputs. Each fails with wrong usage.
#pragma once

#include "job/setup/setup.h"

// For variants or several formats. Always false.
bool ip_fail_without_folder(const ip_job_options *options, ip_error *error);

// Once the target is chosen.
bool ip_check_conflicts(const ip_setup *setup, ip_error *error);

// Once the inputs are known.
bool ip_check_lossless(const ip_setup *setup, ip_error *error);

// Once they have decided whether the target is a stack.
bool ip_check_keep_time(const ip_setup *setup, ip_error *error);
