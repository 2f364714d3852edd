// What the planner knows of a picture's colours. Stages reach it through stage.h.
#pragma once

#include "pipeline/planner.h"

// Restates the colours among a stage's values, and --background, for the picture's profile.
bool ip_fit_typed_colors(ip_planner *planner, ip_stage_use *use, ip_error *error);

// The profile that the picture so far is to be tagged with.
bool ip_profile_of_result(ip_planner *planner, ip_bytes *profile, ip_error *error);
