// Makes a plan do less work for the same bytes, through the hooks of its operations.
#pragma once

#include "pipeline/plan.h"

// When the arena runs out, the plan merely stays longer.
void ip_take_shortcuts(ip_plan *plan, ip_arena *arena);
