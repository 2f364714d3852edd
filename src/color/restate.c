// A profile for a picture whose channels are no longer those of its file.
#include "color/conversion.h"

#ifdef IP_WITH_LCMS
#include "color/transform.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// The many profiles that call themselves sRGB differ by this much.
enum { SRGB_TOLERANCE = 2 };

static bool keeps_grays(const uint8_t *levels) {
    for (int level = 0; level < IP_CURVE_LEVELS; level++)
        if (abs(levels[level] - level) > SRGB_TOLERANCE)
            return false;
    return true;
}

static bool keeps_colors(const ip_transform *to_srgb) {
    enum { SAMPLES = 256 };
    for (uint32_t i = 0; i < SAMPLES; i++) {
        uint32_t color = ip_sample_color(i), converted = 0;
        cmsDoTransform(to_srgb->handle, &color, &converted, 1);
        for (int shift = 0; shift < 24; shift += 8)
            if (abs((int)(color >> shift & 255) - (int)(converted >> shift & 255)) > SRGB_TOLERANCE)
                return false;
    }
    return true;
}

// Under this profile, gray i looks like sRGB's `levels[i]`.
static cmsHPROFILE create_profile(cmsContext context, const uint8_t *levels, int colors) {
    static const cmsCIExyY WHITE = {0.3127, 0.3290, 1};
    static const cmsCIExyYTRIPLE PRIMARIES = {{0.64, 0.33, 1}, {0.30, 0.60, 1}, {0.15, 0.06, 1}};
    uint16_t light[IP_CURVE_LEVELS];
    for (int i = 0; i < IP_CURVE_LEVELS; i++) {
        double level = levels[i] / 255.0;
        light[i] = (uint16_t)lround(65535 * (level <= 0.04045 ? level / 12.92 : pow((level + 0.055) / 1.055, 2.4)));
    }
    cmsToneCurve *curve = cmsBuildTabulatedToneCurve16(context, IP_CURVE_LEVELS, light);
    if (!curve)
        return NULL;
    cmsToneCurve *curves[] = {curve, curve, curve};
    cmsHPROFILE made = colors == 1 ? cmsCreateGrayProfileTHR(context, cmsD50_xyY(), curve)
                                   : cmsCreateRGBProfileTHR(context, &WHITE, &PRIMARIES, curves);
    cmsFreeToneCurve(curve);
    return made;
}

static bool write_profile(cmsContext context, const uint8_t *levels, int colors, ip_arena *arena, ip_bytes *result) {
    enum { DATE_AT = 24 };
    static const uint8_t FIXED_DATE[12] = {2000 >> 8, 2000 & 255, 0, 1, 0, 1}; // the clock would make outputs differ
    cmsHPROFILE made = create_profile(context, levels, colors);
    if (!made)
        return false;
    cmsUInt32Number size = 0;
    uint8_t *bytes = cmsSaveProfileToMem(made, NULL, &size) ? ip_arena_take(arena, size) : NULL;
    bool saved = bytes && cmsSaveProfileToMem(made, bytes, &size);
    cmsCloseProfile(made);
    if (saved) {
        memcpy(bytes + DATE_AT, FIXED_DATE, sizeof FIXED_DATE);
        *result = (ip_bytes){bytes, size};
    }
    return saved;
}

bool ip_restate_profile(ip_bytes profile, int colors, int wanted_colors, ip_arena *arena, ip_bytes *result,
                        ip_error *error) {
    ip_transform to_srgb;
    if (!ip_transform_open(&to_srgb, profile, (ip_bytes){0}, colors, cmsFLAGS_NOOPTIMIZE, NULL, error))
        return false;
    uint8_t levels[IP_CURVE_LEVELS];
    ip_transform_grays(&to_srgb, colors, levels);
    bool is_srgb = keeps_grays(levels) && (colors == 1 || wanted_colors == 1 || keeps_colors(&to_srgb));
    *result = is_srgb ? (ip_bytes){0} : profile;
    bool made =
        is_srgb || colors == wanted_colors || write_profile(to_srgb.context, levels, wanted_colors, arena, result);
    ip_transform_close(&to_srgb);
    return made || ip_fail_memory(error);
}

#endif
