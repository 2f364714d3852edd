// An output from its original's coded pixels, in place of an encoder. The pixels are still decoded and staged, which
// gives the verdict on damage, the measurements and the geometry. This runs on the host for either device.
#pragma once

#include "work/state.h"

IP_BEGIN_C

// Whether this is a JPEG with `--lossless`, or one from a JPEG with `--optimize` and nothing that changes a pixel.
bool ip_wants_coefficients(const ip_recipe *recipe, const ip_work *work);

// For such an output. It stays empty where the stages or the file do not allow that.
bool ip_keep_coefficients(const ip_recipe *recipe, ip_work *work, const ip_encode_options *options, ip_arena *arena);

// For an output in its original's format whose plan only moves pixels. `as_stored` leaves them where they are, and an
// orientation as a tag. The work stays as it is where the format cannot do that.
bool ip_repack_output(const ip_recipe *recipe, ip_work *work, const ip_encode_options *options, bool as_stored,
                      ip_arena *arena);

IP_END_C
