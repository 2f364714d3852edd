// Runs steps while a plan is being made, on this thread: for a stage's own picture, which the plan depends on.
#pragma once

#include "pipeline/planner.h"

ip_planner ip_planner_at_once(const ip_image *image, ip_arena *arena);

// Replaces `image` with the result of the planner's steps, none of which measures.
bool ip_run_at_once(ip_planner *planner, ip_image *image, ip_error *error);
