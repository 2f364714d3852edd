// What the files of the public API share.
#pragma once

#include "imgpipe.h"

#include "gpu/apply.h"
#include "work/recipe.h"

#include <stdatomic.h>

struct imgpipe_context {
    ip_error error;
    ip_arena arena; // working memory and results of the current call
    atomic_bool cancelled;
    ip_gpu_applier *gpu; // made on first use

    // What the last call made and measured, if it applied a pipeline.
    const ip_pipeline *applied;
    ip_shape applied_shape;
    bool applied_on_gpu;
    ip_measurement measurements[IP_MAX_REPORTS];
};

// Forgets the last call's error and results. False for the NULL that imgpipe_context_new gives without memory.
bool ip_api_begin(imgpipe_context *context);
imgpipe_status ip_api_status_of(ip_error_kind kind);
imgpipe_status ip_api_status(const imgpipe_context *context, bool succeeded);

// The whole body of a public function: `work` is an expression that fills `context->error` when it is false.
#define IP_API_CALL(context, work) ip_api_status(context, ip_api_begin(context) && (work))

// Fails with a usage error when the caller passed NULL.
#define ip_api_require(context, pointer)                                                                               \
    ((pointer) || ip_fail(&(context)->error, IP_ERROR_USAGE, "%s must not be NULL", #pointer))

// Zeroed memory that lasts until the next call. NULL, with the error set, without memory.
void *ip_api_take(imgpipe_context *context, size_t size);

// The same with a copy of the text, which it frees.
const char *ip_api_keep_text(imgpipe_context *context, ip_text *text);

// By report slot, as one JSON object.
void ip_api_write_measurements(const ip_pipeline *pipeline, const ip_measurement *measurements, ip_text *json);

// The pipeline without stages for NULL.
const ip_pipeline *ip_api_pipeline(const imgpipe_pipeline *pipeline);
