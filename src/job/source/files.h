// The engine's source for inputs that are files or pipes of their own. It fills the item, and not the request.
#pragma once

#include "engine/feed.h"
#include "job/source/inputs.h"
#include "os/read_ahead.h"

// Zeroed, it is closed.
typedef struct ip_file_source {
    const ip_job_options *options;
    ip_inputs *inputs;
    uint32_t *numbers; // of the input behind each ticket: all that are not resumed
    size_t count;
    ip_format usual_format;
    ip_read_ahead ahead;
} ip_file_source;

// Reads a stream that is the only input, and an image, before anything is written.
bool ip_read_lone_stream(const ip_job_options *options, ip_inputs *inputs, ip_error *error);

// For the inputs from `first` to `end`.
bool ip_file_source_open(ip_file_source *source, const ip_job_options *options, ip_inputs *inputs, size_t first,
                         size_t end, ip_error *error);
ip_source ip_file_source_for_engine(ip_file_source *source);
void ip_file_source_close(ip_file_source *source);

static inline ip_input *ip_input_of(const ip_file_source *source, size_t ticket) {
    return &source->inputs->items[source->numbers[ticket]];
}
