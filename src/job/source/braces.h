// Patterns such as train-{000..127}.tar and {train,test}.tar, as WebDataset names its shards.
#pragma once

#include "core/error.h"
#include "core/text.h"

// Adds every name that the pattern stands for, each ended by a NUL. Braces that are neither kind stay as they are.
bool ip_expand_braces(const char *pattern, ip_text *names, ip_error *error);
