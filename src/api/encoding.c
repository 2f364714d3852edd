#include "api/encoding.h"

#include "api/values.h"

#include <stdlib.h>
#include <string.h>

static bool read_format(const char *name, ip_format *format, ip_error *error) {
    static const char *const names[] = {"png", "jpeg", "webp", "avif", "tiff", "pnm", "npy", NULL};
    *format = ip_format_named(name);
    if (*format == IP_FORMAT_NONE)
        return ip_api_fail_value("format", name, "png, jpeg, webp, avif, tiff, pnm or npy",
                                 imgpipe_suggest(name, names), error);
    return ip_format_check_writable(*format, error);
}

static bool read_quality(const char *text, ip_encode_options *encode, ip_error *error) {
    static const char *const words[] = {"keep", NULL};
    encode->keep_quality = strcmp(text, "keep") == 0;
    if (encode->keep_quality)
        return true;
    long number = text[strspn(text, "0123456789")] ? 0 : strtol(text, NULL, 10);
    if (number < 1 || number > 100)
        return ip_api_fail_value("quality", text, "keep or a whole number from 1 to 100", imgpipe_suggest(text, words),
                                 error);
    encode->quality = (int)number;
    return true;
}

bool ip_api_read_encoding(const imgpipe_options *options, ip_recipe *recipe, ip_error *error) {
    static const ip_subsampling subsamplings[] = {IP_SUBSAMPLING_420, IP_SUBSAMPLING_422, IP_SUBSAMPLING_444};
    static const ip_metadata_policy policies[] = {IP_METADATA_DEFAULT, IP_METADATA_NONE, IP_METADATA_COLOR,
                                                  IP_METADATA_ALL, IP_METADATA_PUBLIC};
    if (!ip_api_check_range("quality", options->quality, 100, error) ||
        !ip_api_check_range("png_level", options->png_level, 9, error) ||
        !ip_api_check_range("subsampling", (int)options->subsampling, IMGPIPE_SUBSAMPLING_444, error) ||
        !ip_api_check_range("metadata", (int)options->metadata, IMGPIPE_METADATA_PUBLIC, error) ||
        !ip_api_check_range("tune", (int)options->tune, IMGPIPE_TUNE_PERCEPTUAL, error) ||
        !ip_api_check_range("dpi", options->dpi, IP_MAX_DPI, error))
        return false;
    bool perceptual = options->tune == IMGPIPE_TUNE_PERCEPTUAL;
    recipe->metadata = policies[options->metadata];
    recipe->encode = (ip_encode_options){.quality = options->quality,
                                         .subsampling = subsamplings[options->subsampling],
                                         .progressive = options->progressive,
                                         .lossless = options->lossless,
                                         .png_level = options->png_level,
                                         .isa = recipe->isa,
                                         .optimize = options->optimize || perceptual,
                                         .perceptual = perceptual,
                                         .dpi = options->dpi};
    if ((options->format && !read_format(options->format, &recipe->encode.format, error)) ||
        (options->qualities && !read_quality(options->qualities, &recipe->encode, error)))
        return false;
    return !perceptual || !recipe->encode.keep_quality ||
           ip_fail(error, IP_ERROR_USAGE, "--tune perceptual has tables of its own, so it cannot go with -q keep");
}
