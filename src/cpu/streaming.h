// Decoding a JPEG as the first step of its plan. Its rows go through the stages while they are in cache, `gray` is done
// on the way, and what a crop drops is never transformed.
#pragma once

#include "cpu/executor.h"
#include "work/work.h"

// False, without an error, when the image must be decoded whole instead.
bool ip_cpu_run_while_decoding(ip_workshop *shop, ip_work *work, const ip_cpu_options *options, ip_image *result);
