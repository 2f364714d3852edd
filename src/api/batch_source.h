// The engine's source for a caller's files, ranges of files, buffers and pixels.
#pragma once

#include "api/context.h"
#include "engine/feed.h"

// Zeroed, it is empty.
typedef struct ip_batch_source {
    struct ip_batch_image *images;
    const ip_recipe *recipe;
    ip_format output_format;
    bool has_ranges;
    ip_arena arena;
} ip_batch_source;

bool ip_batch_source_open(ip_batch_source *source, const imgpipe_request *request, const ip_recipe *recipe,
                          ip_format output_format, ip_error *error);
ip_source ip_batch_source_for_engine(ip_batch_source *source);

// Fills the request and the header of a work whose `index` is set, with the file in the shop's inputs.
bool ip_batch_source_read_header(ip_batch_source *source, ip_workshop *shop, ip_work *work);
