// What a job would do, on its standard output.
#pragma once

#include "job/setup/setup.h"

bool ip_describe_job(const ip_setup *setup, ip_error *error);
