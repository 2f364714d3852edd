// NPP's nearest function to a stage, for timing beside it. It moves the same bytes, but its pixels may differ: NPP
// repeats borders, rounds in its own way and knows no alpha rule.
#pragma once

#include "core/image.h"

IP_BEGIN_C

enum { NPP_PEER_SCRATCH_SIZE = 64 << 20 };

// For the text of one stage, such as "blur:3". NULL when NPP has nothing like it.
const char *npp_peer_name(const char *stage_text, int channels);

// Only enqueues. The images and `scratch` are on the device; `target` has the shape that the stage gives, and a
// measuring stage does not use it. False when there is no peer or NPP refuses.
bool npp_peer_run(const char *stage_text, const ip_image *source, const ip_image *target, void *scratch,
                  size_t scratch_size, void *stream);

IP_END_C
