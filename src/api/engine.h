// The public engine, as its batches see it.
#pragma once

#include "api/context.h"
#include "engine/engine.h"

#include <sys/types.h>

// An engine's threads belong to the process that started them.
typedef struct ip_running_engine {
    ip_engine *engine;
    pid_t process;
    int gpu;
} ip_running_engine;

struct imgpipe_engine {
    ip_recipe recipe;
    ip_engine_options options;
    ip_running_engine *_Atomic running;
    atomic_int holders; // the caller, and each batch
};

// This process's, which is opened on the CPU after a fork.
const ip_running_engine *ip_api_running_engine(imgpipe_engine *engine, ip_error *error);
