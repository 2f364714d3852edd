// This process's share of a job that several run together.
#pragma once

#include "job/source/inputs.h"

typedef struct ip_shard {
    bool given;
    int index, count;
    int local_rank; // among the processes of this machine, or -1
} ip_shard;

// `text` is "I/N", "auto" or NULL.
bool ip_shard_parse(const char *text, ip_shard *shard, ip_error *error);

// Marks the inputs of other shards as foreign.
void ip_shard_deal(const ip_shard *shard, ip_inputs *inputs);

// NAME.I-of-N.SUFFIX when a shard was given, else the path itself. NULL when memory runs out.
const char *ip_shard_path(const ip_shard *shard, const char *path, ip_arena *arena);
