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

static cmsHTRANSFORM create_transform(cmsContext context, ip_bytes profile, cmsUInt32Number source_type, int channels) {
    cmsHPROFILE from = profile.size ? cmsOpenProfileFromMemTHR(context, profile.data, (cmsUInt32Number)profile.size)
                                    : cmsCreateLab4ProfileTHR(context, NULL);
    cmsHPROFILE to = cmsCreate_sRGBProfileTHR(context);
    bool has_alpha = ip_has_alpha(channels);
    cmsHTRANSFORM transform = NULL;
    if (from && to)
        transform = cmsCreateTransformTHR(context, from, source_type, to, has_alpha ? TYPE_RGBA_8 : TYPE_RGB_8,
                                          INTENT_PERCEPTUAL, has_alpha ? cmsFLAGS_COPY_ALPHA : 0);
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
    cmsUInt32Number type = profile.size ? TYPE_CMYK_8 | EXTRA_SH(source.pixel_bytes - INKS) | FLAVOR_SH(source.inverted)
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

static bool convert(ip_inks source, size_t source_stride, ip_bytes profile, ip_image *image, ip_error *error) {
    (void)source, (void)source_stride, (void)profile, (void)image;
    return ip_fail_input(error, "converting its colours " IP_MISSING_LIBRARY, "lcms2 (Little CMS)");
}

#endif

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
