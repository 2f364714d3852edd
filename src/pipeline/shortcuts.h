// Makes a plan do less work for the same bytes, through the hooks of its operations.
#pragma once

#include "pipeline/operation.h"

// Returns how many steps are left. When the arena runs out, the plan merely stays longer.
int ip_take_shortcuts(ip_step **steps, int count, ip_arena *arena);

// Whether the last step is a view, or one could be moved there past point steps alone.
bool ip_end_with_view(ip_step **steps, int count);
