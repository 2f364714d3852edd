// The files that a job writes beside its pictures: the report, the summary, the sheet and plots.
#pragma once

#include "job/setup/setup.h"

// Once the target is chosen.
bool ip_choose_side_files(ip_setup *setup, ip_error *error);
