// The files of --sidecars: those beside an image that have its stem and one of the suffixes.
#pragma once

#include "job/source/inputs.h"

bool ip_check_sidecar_suffixes(const char *suffixes, ip_error *error);
bool ip_has_sidecar_suffix(const char *suffixes, const char *name);

typedef struct ip_sidecar {
    const char *name; // below the output
    ip_bytes bytes;
    uint64_t modified;
    struct ip_sidecar *next;
} ip_sidecar;

// Reads those that exist into the arena, in the order of the suffixes, which may be NULL. Fails with IP_ERROR_INPUT.
bool ip_read_sidecars(const char *suffixes, const ip_input *image, ip_arena *arena, ip_sidecar **first,
                      ip_error *error);
