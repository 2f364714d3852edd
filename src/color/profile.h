// What ICC profiles mean, through Little CMS. A profile here is for gray or RGB, and one of no bytes is sRGB.
//
// A function fails with IP_ERROR_INPUT when a profile cannot be used that way, or the build lacks Little CMS.
#pragma once

#include "core/arena.h"
#include "core/error.h"

IP_BEGIN_C

// Makes the ip_conversion that gives Little CMS's sRGB for every colour. Gray stays gray, with sRGB's curve.
bool ip_make_conversion(ip_bytes profile, int colors, ip_arena *arena, ip_bytes *conversion, ip_error *error);

// Makes a profile for pixels of `wanted_colors` under which they look as they do under `profile`, which is for
// `colors`. Where the two differ, grays keep their look and the primaries are sRGB's. The result has no bytes when it
// would be sRGB, to within two levels.
bool ip_restate_profile(ip_bytes profile, int colors, int wanted_colors, ip_arena *arena, ip_bytes *result,
                        ip_error *error);

// Converts pixels in place between two RGB profiles. Each is red, green, blue and alpha from the lowest byte up.
bool ip_convert_pixels(ip_bytes from, ip_bytes to, uint32_t *pixels, size_t count, ip_error *error);

IP_END_C
