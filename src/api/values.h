// Refusing an option's value.
#pragma once

#include "core/error.h"

// `meant` is a near value that would do, or NULL. Always false.
bool ip_api_fail_value(const char *what, const char *value, const char *accepted, const char *meant, ip_error *error);

// From 0, which is the default, to `most`.
bool ip_api_check_range(const char *member, int value, int most, ip_error *error);
