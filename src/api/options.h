// Turning the caller's option structs into the library's own, with every value checked.
#pragma once

#include "api/context.h"
#include "engine/gpus.h"

// Copies a struct that begins with its size, from an earlier or a later release, into this release's `known`.
bool ip_api_copy_sized(void *known, size_t known_size, const void *given, const char *type, ip_error *error);

typedef struct ip_api_settings {
    ip_recipe recipe;
    int threads; // 0 when none were asked for
    bool to_srgb;
} ip_api_settings;

bool ip_api_read_options(const imgpipe_options *options, const imgpipe_pipeline *pipeline, ip_api_settings *settings,
                         ip_error *error);
// The same, but it takes several formats.
bool ip_api_read_job_options(const imgpipe_options *options, const imgpipe_pipeline *pipeline,
                             ip_api_settings *settings, ip_error *error);

// How many threads are worth starting for one image of this shape.
int ip_api_threads_for(const ip_api_settings *settings, ip_shape shape);

bool ip_api_read_device(const char *text, ip_device_choice *choice, ip_error *error);
