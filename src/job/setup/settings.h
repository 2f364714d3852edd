// The options that decide a job's bytes, as the text that its journal keeps.
#pragma once

#include "job/request.h"

void ip_settings_describe(const ip_job_options *options, ip_text *text);

// Whether an earlier run's text, perhaps another release's, means the same as `current`, for the outputs that both
// have. False when memory runs out.
bool ip_settings_agree(const char *earlier, const char *current);

// The first setting in which they differ, as the earlier run's command line had it.
void ip_settings_explain(const char *earlier, const char *current, char *text, size_t size);
