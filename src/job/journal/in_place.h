// In place, no file is processed twice: a replacement is known by its bytes, whatever its name or its job.
#pragma once

#include "job/journal/history.h"

// With --resume, settles which inputs in place are done or in doubt. Without, refuses to repeat an unfinished job.
// Either way it leaves what later runs must know in the journal's opening and closing lines.
bool ip_settle_in_place(ip_setup *setup, ip_journal *journal, ip_history *history, ip_error *error);
