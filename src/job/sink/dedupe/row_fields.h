// Reads a report's strings back. JSON libraries refuse the \udcXX that stands for a name's byte that is not UTF-8.
#pragma once

#include "core/text.h"

// The first field of this name in a line of JSON. False unless it is a string.
bool ip_row_field(const char *line, const char *key, ip_text *value);
