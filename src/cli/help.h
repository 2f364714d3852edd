#pragma once

#include <imgpipe.h>

// NULL when there is none of that name.
const imgpipe_stage *find_stage(const imgpipe_stage *const *stages, const char *name, size_t length);

// The options and the stages, for the scripts that write the man page and the reference.
void print_help_json(const imgpipe_stage *const *stages);
