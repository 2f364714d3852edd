// XMP packets. Properties are found in the text, so that all else stays as it was written.
#pragma once

#include "codec/bytes.h"
#include "codec/codec.h"

// 1 when it states no valid one.
int ip_xmp_orientation(ip_bytes xmp);

// A copy that describes an output: with its orientation, size, resolution and colour space, and without thumbnails or
// any word of the gain map or video that stayed behind.
bool ip_xmp_for_output(ip_bytes xmp, const ip_metadata *output, const ip_destination *destination, ip_arena *arena,
                       ip_bytes *edited, ip_error *error);
