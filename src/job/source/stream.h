// Pipes and standard input, which tell their size only by ending.
#pragma once

#include "job/request.h"

typedef struct ip_stream {
    const char *path; // or "-"
    size_t limit;
    bool is_image; // reading stops once the first bytes show that it is none
    ip_format named_format;
} ip_stream;

// Reads it to its end, and leaves IP_READ_SLACK readable bytes after that. Fails with `kind`.
bool ip_read_stream(const ip_job_options *options, ip_stream stream, ip_error_kind kind, ip_text *text, ip_error *error);
