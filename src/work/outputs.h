// An image's outputs on their way through the tree of its plans, on either device. `work` is the first of their list.
#pragma once

#include "work/state.h"

IP_BEGIN_C

// Makes a request the first of the outputs that it asks for.
void ip_outputs_begin(const ip_recipe *recipe, ip_work *work);

// Adds the others, unless it has them, as copies of all that is known so far.
bool ip_outputs_list(const ip_recipe *recipe, ip_work *work, ip_arena *arena, ip_error *error);

// The first that a plan leads to.
ip_work *ip_outputs_first(ip_work *work, const ip_plan *plan);

// Fails all that a plan leads to, but for those that have failed already.
void ip_outputs_fail(ip_work *work, const ip_plan *plan, const ip_error *error);

// Tells each output what the plans from this one on will make of it, as far as their pauses.
void ip_outputs_expect(const ip_recipe *recipe, ip_work *work, const ip_plan *plan);

// After a plan's steps: hands its measurements to its outputs. False when those drop them.
bool ip_outputs_judge(ip_work *work, const ip_plan *plan, const ip_measurement *measurements);

// After that, for a plan with a pause: plans and expects the rest. NULL when that fails its outputs.
const ip_plan *ip_outputs_resume(const ip_recipe *recipe, ip_work *work, const ip_plan *paused, ip_arena *arena);

IP_END_C
