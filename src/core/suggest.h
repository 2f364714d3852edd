// "Did you mean": keeps the nearest of the names offered for a mistyped word.
#pragma once

#include "core/portable.h"

typedef struct ip_suggestion {
    const char *word; // set by the caller, with `length`; the rest starts zeroed
    size_t length;
    const char *nearest; // NULL while nothing offered is near enough
    int distance;
} ip_suggestion;

void ip_suggest(ip_suggestion *suggestion, const char *name);
