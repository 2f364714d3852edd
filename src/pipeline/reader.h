// Reads the stages of a text one by one. Each function fails with a usage error, or for lack of memory.
#pragma once

#include "pipeline/pipeline.h"

typedef struct ip_stage_reader {
    const char *cursor;
    const char *mark; // what an error points at: from here to the cursor
    ip_arena *arena;  // for the values
    ip_error *error;
    bool keeps_depth;
} ip_stage_reader;

// False at the end of the text.
bool ip_reach_next_stage(ip_stage_reader *state);

// `previous` is optional, and only improves a message.
const ip_stage *ip_read_stage_name(ip_stage_reader *state, const ip_stage *previous);

// What follows the name. It fills in the defaults and prepares the use.
bool ip_read_stage_values(ip_stage_reader *state, const ip_stage *stage, ip_stage_use *use);
