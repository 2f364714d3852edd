// Feeds a job's inputs to the engine in rounds: a run of files, or the pieces of archives that have been read so far.
#pragma once

#include "engine/engine.h"
#include "job/sink/rows/rows.h"

// `memory` is for pieces, and for results that wait for their turn. What was done has its rows even after a stop.
bool ip_run_rounds(ip_engine *engine, ip_rows *rows, size_t memory, ip_error *error);
