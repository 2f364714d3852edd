// Rows that were settled before their turn: by an earlier run, or in the roll of an archive that is finished.
#pragma once

#include "job/sink/rows/rows.h"

// The rows of an output archive. With `origin`, the input that they all came from, they take on its spelling.
bool ip_rows_take_roll(ip_rows *rows, const char *output, const ip_input *origin, bool resumed, ip_error *error);

// The inputs before `end` that are resumed, and the archives that are finished.
bool ip_rows_catch_up(ip_rows *rows, size_t end, ip_error *error);
