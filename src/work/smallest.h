// With `--optimize`, no stages and the same format, an output is never larger than its original.
#pragma once

#include "work/state.h"

IP_BEGIN_C

// In place of an encoder, where that would change pixels and no option asks for it. Otherwise the output stays empty.
bool ip_keep_coded_pixels(const ip_recipe *recipe, ip_work *work, const ip_encode_options *options, ip_arena *arena);

// Once the output is made, on either device. One that is too large gives way to the original's coded pixels with the
// output's metadata, or to the original itself where that holds no more than the policy keeps.
bool ip_keep_smallest(const ip_recipe *recipe, ip_work *work, const ip_encode_options *options, ip_arena *arena);

IP_END_C
