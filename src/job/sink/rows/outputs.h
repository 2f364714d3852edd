// The records of an input's listed outputs, and the row that sums them up.
#pragma once

#include "job/journal/history.h"

// Gives the row the outputs, of which those in `recalled` come from the history and the others are filled already. It
// has failed if any has, is dropped if all are, and else tells of the first that was made.
bool ip_gather_outputs(ip_history *history, const ip_setup *setup, const ip_input *input, ip_record *outputs,
                       ip_output_set recalled, ip_arena *arena, ip_record *row, ip_error *error);

// The same again, after one of its outputs has changed.
bool ip_sum_up_outputs(ip_record *row, ip_arena *arena, ip_error *error);

// The row of one page, by its place among those of an input's row that has not failed. `path` is the output's, or NULL.
bool ip_row_of_page(const ip_setup *setup, const ip_record *whole, const char *path, int place, ip_arena *arena,
                    ip_record *row, ip_error *error);

// Fills `outputs` for a client. Their paths are in the arena.
bool ip_describe_outputs(const ip_setup *setup, const ip_record *row, ip_arena *arena, ip_job_output *outputs,
                         ip_error *error);
