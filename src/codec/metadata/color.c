#include "codec/metadata/color.h"

#include "codec/formats.h"

enum { INKS = 4 };

int ip_profile_channels(ip_bytes profile) {
    enum { HEADER_SIZE = 128, SPACE_AT = 16, SIGNATURE_AT = 36 };
    if (profile.size < HEADER_SIZE || !ip_bytes_match(profile, SIGNATURE_AT, IP_LITERAL("acsp")))
        return 0;
    if (ip_bytes_match(profile, SPACE_AT, IP_LITERAL("GRAY")))
        return 1;
    if (ip_bytes_match(profile, SPACE_AT, IP_LITERAL("RGB ")))
        return 3;
    return ip_bytes_match(profile, SPACE_AT, IP_LITERAL("CMYK")) ? INKS : 0;
}

#ifdef IP_WITH_LCMS
#include <lcms2.h>

static cmsToneCurve *create_srgb_curve(cmsContext context) {
    static const double SRGB_CURVE[] = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    return cmsBuildParametricToneCurve(context, 4, SRGB_CURVE);
}

static cmsHPROFILE create_gray_with_srgb_curve(cmsContext context) {
    cmsToneCurve *curve = create_srgb_curve(context);
    if (!curve)
        return NULL;
    cmsHPROFILE profile = cmsCreateGrayProfileTHR(context, cmsD50_xyY(), curve);
    cmsFreeToneCurve(curve);
    return profile;
}

static bool save_profile(cmsHPROFILE made, ip_arena *arena, ip_bytes *profile) {
    enum { DATE_AT = 24 };
    cmsUInt32Number size = 0;
    uint8_t *bytes = cmsSaveProfileToMem(made, NULL, &size) ? ip_arena_take(arena, size) : NULL;
    if (!bytes || !cmsSaveProfileToMem(made, bytes, &size))
        return false;
    ip_put_bytes(bytes + DATE_AT, IP_LITERAL("\x07\xd0\0\1\0\1\0\0\0\0\0\0")); // the clock would make outputs differ
    *profile = (ip_bytes){bytes, size};
    return true;
}

bool ip_profile_for_primaries(const float chromaticities[4][2], ip_arena *arena, ip_bytes *profile, ip_error *error) {
    cmsCIExyY points[4];
    for (int i = 0; i < 4; i++)
        points[i] = (cmsCIExyY){chromaticities[i][0], chromaticities[i][1], 1};
    cmsContext context = cmsCreateContext(NULL, NULL);
    if (!context)
        return ip_fail_memory(error);
    cmsToneCurve *curve = create_srgb_curve(context);
    cmsCIExyYTRIPLE primaries = {points[0], points[1], points[2]};
    cmsHPROFILE made =
        curve ? cmsCreateRGBProfileTHR(context, &points[3], &primaries, (cmsToneCurve *[]){curve, curve, curve}) : NULL;
    bool saved = made && save_profile(made, arena, profile);
    if (made)
        cmsCloseProfile(made);
    cmsFreeToneCurve(curve);
    cmsDeleteContext(context);
    return saved || ip_fail_memory(error);
}

static cmsUInt32Number pixel_type(int colors, int pixel_bytes) {
    int space = colors == 1 ? PT_GRAY : colors == INKS ? PT_CMYK : PT_RGB;
    return (cmsUInt32Number)(COLORSPACE_SH(space) | CHANNELS_SH(colors) | EXTRA_SH(pixel_bytes - colors) | BYTES_SH(1));
}

static cmsHTRANSFORM create_transform(cmsContext context, ip_bytes profile, cmsUInt32Number source_type, int channels) {
    int colors = ip_color_channels(channels);
    cmsHPROFILE from = profile.size ? cmsOpenProfileFromMemTHR(context, profile.data, (cmsUInt32Number)profile.size)
                                    : cmsCreateLab4ProfileTHR(context, NULL);
    cmsHPROFILE to = colors == 1 ? create_gray_with_srgb_curve(context) : cmsCreate_sRGBProfileTHR(context);
    // Little CMS would shorten a gray curve to 33 points, which is ten levels off in the shadows.
    cmsUInt32Number flags =
        (colors == 1 ? cmsFLAGS_NOOPTIMIZE : 0) | (ip_has_alpha(channels) ? cmsFLAGS_COPY_ALPHA : 0);
    cmsHTRANSFORM transform = NULL;
    if (from && to)
        transform = cmsCreateTransformTHR(context, from, source_type, to, pixel_type(colors, channels),
                                          INTENT_PERCEPTUAL, flags);
    if (from)
        cmsCloseProfile(from);
    if (to)
        cmsCloseProfile(to);
    return transform;
}

// Without a profile the source is Lab.
static bool convert(ip_inks source, size_t source_stride, ip_bytes profile, ip_image *image, ip_error *error) {
    cmsContext context = cmsCreateContext(NULL, NULL);
    if (!context)
        return ip_fail_memory(error);
    cmsUInt32Number type =
        profile.size ? pixel_type(ip_profile_channels(profile), source.pixel_bytes) | FLAVOR_SH(source.inverted)
                     : TYPE_Lab_8 | EXTRA_SH(source.pixel_bytes - 3);
    cmsHTRANSFORM transform = create_transform(context, profile, type, image->shape.channels);
    if (transform) {
        for (int y = 0; y < image->shape.height; y++)
            cmsDoTransform(transform, source.samples + (size_t)y * source_stride, ip_row(image, y),
                           (cmsUInt32Number)image->shape.width);
        cmsDeleteTransform(transform);
    }
    cmsDeleteContext(context);
    return transform || ip_fail_damaged(error, "the ICC profile", "Little CMS cannot convert from it");
}

#else

bool ip_profile_for_primaries(const float chromaticities[4][2], ip_arena *arena, ip_bytes *profile, ip_error *error) {
    (void)chromaticities, (void)arena, (void)profile, (void)error;
    return true;
}

static bool convert(ip_inks source, size_t source_stride, ip_bytes profile, ip_image *image, ip_error *error) {
    (void)source, (void)source_stride, (void)profile, (void)image;
    return ip_fail_input(error, "converting its colours " IP_MISSING_LIBRARY, "lcms2 (Little CMS)");
}

#endif

static bool convert_gray(ip_image *image, ip_bytes profile, ip_error *error) {
    enum { LEVELS = 256 };
    uint8_t table[LEVELS];
    for (int level = 0; level < LEVELS; level++)
        table[level] = (uint8_t)level;
    ip_image ramp = ip_image_at(table, (ip_shape){.width = LEVELS, .height = 1, .channels = 1});
    if (!convert((ip_inks){table, 1, false}, LEVELS, profile, &ramp, error))
        return false;
    for (int y = 0; y < image->shape.height; y++) {
        uint8_t *row = ip_row(image, y);
        for (int i = 0; i < ip_row_bytes(image->shape); i += image->shape.channels)
            row[i] = table[row[i]];
    }
    return true;
}

bool ip_convert_to_srgb(ip_image *image, ip_bytes profile, ip_error *error) {
    int channels = image->shape.channels;
    if (profile.size && !ip_profile_channels(profile))
        return ip_fail_damaged(error, "the ICC profile", "it is not for gray, RGB or CMYK");
    if (ip_profile_channels(profile) != ip_color_channels(channels))
        return true;
    return channels < 3 ? convert_gray(image, profile, error)
                        : convert((ip_inks){image->pixels, channels, false}, image->stride, profile, image, error);
}

bool ip_convert_from_lab(ip_image *image, ip_error *error) {
    return convert((ip_inks){image->pixels, image->shape.channels, false}, image->stride, (ip_bytes){0}, image, error);
}

bool ip_convert_inks(ip_inks inks, ip_bytes profile, ip_image *image, ip_error *error) {
    ip_shape shape = image->shape;
    if (ip_profile_channels(profile) == INKS)
        return convert(inks, (size_t)shape.width * (size_t)inks.pixel_bytes, profile, image, error);
    const uint8_t *source = inks.samples;
    int to_paper = inks.inverted ? 0 : UINT8_MAX;
    for (int y = 0; y < shape.height; y++) {
        uint8_t *pixel = ip_row(image, y);
        for (int x = 0; x < shape.width; x++, source += inks.pixel_bytes, pixel += shape.channels) {
            for (int c = 0; c < 3; c++)
                pixel[c] = (uint8_t)(((source[c] ^ to_paper) * (source[3] ^ to_paper) + 127) / 255);
            if (shape.channels == 4)
                pixel[3] = source[INKS];
        }
    }
    return true;
}
