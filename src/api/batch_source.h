// The engine's source for a caller's files and buffers.
#pragma once

#include "api/context.h"
#include "engine/feed.h"

// Zeroed, it is empty.
typedef struct ip_batch_source {
    struct ip_batch_image *images;
    ip_format output_format;
    ip_arena arena;
} ip_batch_source;

bool ip_batch_source_open(ip_batch_source *source, const imgpipe_request *request, ip_format output_format,
                          ip_error *error);
ip_source ip_batch_source_for_engine(ip_batch_source *source);
