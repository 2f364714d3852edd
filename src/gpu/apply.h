// Runs a plan on someone else's device memory and stream. These functions exist in every build.
#pragma once

#include "pipeline/plan.h"

typedef struct ip_gpu_applier ip_gpu_applier;

typedef struct ip_gpu_application {
    const ip_plan *plan;
    ip_image source, target; // with any address and stride; `target.pixels` may be NULL
    bool is_usable_as_is;    // the source meets the rules of core/image.h, so it needs no copy
    void *stream;            // of the calling thread's current device
} ip_gpu_application;

// Enqueues the work, and makes `*applier` on first use. The measurements are complete after ip_gpu_applier_wait.
bool ip_gpu_apply(ip_gpu_applier **applier, const ip_gpu_application *application, ip_measurement *measurements,
                  ip_error *error);

// Sleeps until the last application is done.
bool ip_gpu_applier_wait(ip_gpu_applier *applier, ip_error *error);
void ip_gpu_applier_free(ip_gpu_applier *applier);
