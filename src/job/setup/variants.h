// The pipelines of a job's variants, from their texts.
#pragma once

#include "job/request.h"

// Zeroed, it is empty.
typedef struct ip_variants {
    ip_variant items[IP_MAX_OUTPUTS];
    char names[IP_MAX_OUTPUTS][IP_LONGEST_VARIANT_NAME + 1];
    int count;
} ip_variants;

// Reads those of the options, whose recipe then points at them. Free them either way.
bool ip_variants_read(ip_variants *variants, ip_job_options *options, ip_error *error);
void ip_variants_free(ip_variants *variants);
