// What an output may lose. Any loss is a note; where the output replaces its input, most are failures.
#pragma once

#include "work/state.h"

// Fails a replacement for the notes that it has so far. `uncarried` names the metadata that it leaves out, if any.
bool ip_check_nothing_is_lost(const ip_recipe *recipe, ip_work *work, const char *uncarried);

ip_metadata_policy ip_policy_of(const ip_recipe *recipe, const ip_work *work);

// Makes the output's metadata under the recipe's policy, and checks that.
bool ip_carry_metadata(const ip_recipe *recipe, ip_work *work, ip_shape picture, ip_arena *arena,
                       ip_metadata *metadata);

// The notes on what a replacement holds less exactly than its original, as the manual says that it will.
uint32_t ip_notes_on_replacing(const ip_recipe *recipe, const ip_work *work, const ip_encode_options *options,
                               ip_shape picture);
