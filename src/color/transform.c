#ifdef IP_WITH_LCMS
#include "color/transform.h"

#include "color/conversion.h"

static cmsHPROFILE open_profile(cmsContext context, ip_bytes profile, int colors) {
    static const double SRGB_CURVE[] = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    if (profile.size)
        return cmsOpenProfileFromMemTHR(context, profile.data, (cmsUInt32Number)profile.size);
    if (colors == 3)
        return cmsCreate_sRGBProfileTHR(context);
    cmsToneCurve *curve = cmsBuildParametricToneCurve(context, 4, SRGB_CURVE);
    cmsHPROFILE gray = curve ? cmsCreateGrayProfileTHR(context, cmsD50_xyY(), curve) : NULL;
    cmsFreeToneCurve(curve);
    return gray;
}

bool ip_transform_open(ip_transform *transform, ip_bytes from, ip_bytes to, int colors, cmsUInt32Number flags,
                       void *plugin, ip_error *error) {
    *transform = (ip_transform){.context = cmsCreateContext(plugin, NULL)};
    if (!transform->context)
        return ip_fail_memory(error);
    cmsUInt32Number type = colors == 1 ? TYPE_GRAY_8 : TYPE_RGBA_8;
    cmsHPROFILE ends[] = {open_profile(transform->context, from, colors), open_profile(transform->context, to, colors)};
    if (ends[0] && ends[1])
        transform->handle =
            cmsCreateTransformTHR(transform->context, ends[0], type, ends[1], type, INTENT_PERCEPTUAL, flags);
    for (size_t i = 0; i < IP_COUNT_OF(ends); i++)
        if (ends[i])
            cmsCloseProfile(ends[i]);
    if (transform->handle)
        return true;
    cmsDeleteContext(transform->context);
    return ip_fail(error, IP_ERROR_INPUT, "the ICC profile is damaged: Little CMS cannot convert from it");
}

void ip_transform_close(ip_transform *transform) {
    cmsDeleteTransform(transform->handle);
    cmsDeleteContext(transform->context);
}

void ip_transform_grays(const ip_transform *transform, int colors, uint8_t *levels) {
    for (int level = 0; level < IP_CURVE_LEVELS; level++) {
        uint32_t pixel = (uint32_t)level * 0x010101;
        cmsDoTransform(transform->handle, &pixel, &pixel, 1);
        levels[level] = (uint8_t)(colors == 1 ? pixel : pixel >> 8);
    }
}

uint32_t ip_sample_color(uint32_t index) {
    if (index < 8)
        return (index & 1) * 0xFF | (index >> 1 & 1) * 0xFF00 | (index >> 2) * 0xFF0000;
    return index * 0x9E3779B1 >> 8; // multiples of the golden ratio spread evenly
}

bool ip_convert_pixels(ip_bytes from, ip_bytes to, uint32_t *pixels, size_t count, ip_error *error) {
    ip_transform transform;
    if (!ip_transform_open(&transform, from, to, 3, 0, NULL, error))
        return false;
    cmsDoTransform(transform.handle, pixels, pixels, (cmsUInt32Number)count);
    ip_transform_close(&transform);
    return true;
}

#else
#include "color/profile.h"

static bool fail_without_library(ip_error *error) {
    return ip_fail(error, IP_ERROR_INPUT,
                   "converting its colours needs lcms2 (Little CMS), which this build of imgpipe lacks; install it and "
                   "build again");
}

bool ip_make_conversion(ip_bytes profile, int colors, ip_arena *arena, ip_bytes *conversion, ip_error *error) {
    (void)profile, (void)colors, (void)arena, (void)conversion;
    return fail_without_library(error);
}

bool ip_restate_profile(ip_bytes profile, int colors, int wanted_colors, ip_arena *arena, ip_bytes *result,
                        ip_error *error) {
    (void)profile, (void)colors, (void)wanted_colors, (void)arena, (void)result;
    return fail_without_library(error);
}

// NOLINTNEXTLINE(readability-non-const-parameter)
bool ip_convert_pixels(ip_bytes from, ip_bytes to, uint32_t *pixels, size_t count, ip_error *error) {
    (void)from, (void)to, (void)pixels, (void)count;
    return fail_without_library(error);
}

#endif
