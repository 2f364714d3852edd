// This process's share of a job that several run together.
#pragma once

#include "core/arena.h"
#include "core/error.h"

typedef struct ip_shard {
    bool given;
    int index, count;
    int local_rank; // among the processes of this machine, or -1
} ip_shard;

// `text` is "I/N", "auto" or NULL.
bool ip_shard_parse(const char *text, ip_shard *shard, ip_error *error);
bool ip_shard_holds(const ip_shard *shard, const char *relative_path);

// NAME.I-of-N.SUFFIX when a shard was given, else the path itself. NULL when memory runs out.
const char *ip_shard_path(const ip_shard *shard, const char *path, ip_arena *arena);
