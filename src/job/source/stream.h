// Pipes and standard input, which tell their size only by ending.
#pragma once

#include "job/request.h"

typedef struct ip_stream {
    const char *path; // or "-"
    size_t limit;
    bool is_image; // reading stops once the first bytes show that it is none
    ip_format named_format;
    size_t enough; // above 0, no more than this is read
} ip_stream;

// Adds it to `text` up to its end, and leaves IP_READ_SLACK readable bytes after that. Fails with `kind`.
bool ip_read_stream(const ip_job_options *options, ip_stream stream, ip_error_kind kind, ip_text *text,
                    ip_error *error);
