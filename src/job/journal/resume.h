// What becomes of each input whose output exists, from the options, the history and the disk.
#pragma once

#include "job/journal/history.h"

// Whether the file of this name, below the output folder, is still the one that the record tells of.
bool ip_is_recorded_output(const ip_journal *journal, const ip_history *history, const char *name,
                           const ip_record *record);

// After `imgpipe d -o d -f png`, a walk finds a.png beside a.jpg. It is no input if the history has it as an output.
bool ip_omit_earlier_outputs(ip_setup *setup, ip_history *history, ip_error *error);

// Refuses to replace a file unasked.
bool ip_choose_actions(ip_setup *setup, ip_journal *journal, ip_history *history, ip_error *error);
