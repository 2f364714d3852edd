// What becomes of each input whose output exists, from the options, the history and the disk.
#pragma once

#include "job/journal/history.h"

// Refuses to replace a file unasked.
bool ip_choose_actions(ip_setup *setup, ip_journal *journal, ip_history *history, ip_error *error);
