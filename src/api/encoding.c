#include "api/encoding.h"

#include "api/values.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_ITEM = 64 };

// Moves past the next item of a list with commas. One that is cut short is no format or quality anyway.
static bool next_item(const char **list, char item[LONGEST_ITEM]) {
    if (!*list)
        return false;
    const char *end = strchrnul(*list, ',');
    snprintf(item, LONGEST_ITEM, "%.*s", (int)ip_min_size((size_t)(end - *list), LONGEST_ITEM), *list);
    *list = *end ? end + 1 : NULL;
    return true;
}

static bool read_format(const char *name, ip_format *format, ip_error *error) {
    static const char *const names[] = {"png", "jpeg", "webp", "avif", "tiff", "pnm", "npy", NULL};
    *format = ip_format_named(name);
    return *format != IP_FORMAT_NONE || ip_api_fail_value("format", name, "png, jpeg, webp, avif, tiff, pnm or npy",
                                                          imgpipe_suggest(name, names), error);
}

static bool read_formats(const char *list, ip_recipe *recipe, ip_error *error) {
    int count = 0;
    for (char name[LONGEST_ITEM]; next_item(&list, name); count++) {
        ip_format format;
        if (!read_format(name, &format, error) || !ip_format_check_writable(format, error))
            return false;
        for (int i = 0; i < count; i++)
            if (recipe->formats[i] == format)
                return ip_fail(error, IP_ERROR_USAGE, "the format %s is named twice", ip_format_name(format));
        recipe->formats[count] = format;
    }
    recipe->encode.format = recipe->formats[0];
    recipe->format_count = count > 1 ? count : 0;
    return true;
}

// `format` is IP_FORMAT_NONE for all that have no quality of their own.
static bool read_quality(const char *text, ip_format format, ip_recipe *recipe, ip_error *error) {
    static const char *const words[] = {"keep", NULL};
    if (format && format != IP_FORMAT_JPEG && format != IP_FORMAT_WEBP && format != IP_FORMAT_AVIF)
        return ip_fail(error, IP_ERROR_USAGE, "%s has no quality; only jpeg, webp and avif do", ip_format_name(format));
    bool may_keep = !format || format == IP_FORMAT_JPEG;
    if (may_keep && strcmp(text, "keep") == 0) {
        recipe->encode.keep_quality = true;
        return true;
    }
    long number = text[strspn(text, "0123456789")] ? 0 : strtol(text, NULL, 10);
    if (number < 1 || number > 100)
        return ip_api_fail_value("quality", text,
                                 may_keep ? "keep or a whole number from 1 to 100" : "a whole number from 1 to 100",
                                 may_keep ? imgpipe_suggest(text, words) : NULL, error);
    *(format ? &recipe->qualities[format] : &recipe->encode.quality) = (int)number;
    return true;
}

// As in "80,avif=55". A bare `keep` is JPEG's.
static bool read_qualities(const char *list, ip_recipe *recipe, ip_error *error) {
    bool given[IP_FORMAT_COUNT] = {0};
    for (char item[LONGEST_ITEM]; next_item(&list, item);) {
        char *equals = strchr(item, '=');
        ip_format format = strcmp(item, "keep") == 0 ? IP_FORMAT_JPEG : IP_FORMAT_NONE;
        if (equals)
            *equals = '\0';
        if ((equals && !read_format(item, &format, error)) ||
            !read_quality(equals ? equals + 1 : item, format, recipe, error))
            return false;
        if (given[format])
            return format ? ip_fail(error, IP_ERROR_USAGE, "%s has two qualities", ip_format_name(format))
                          : ip_fail(error, IP_ERROR_USAGE, "a second quality needs its format, as in 80,avif=55");
        given[format] = true;
    }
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
    if ((options->format && !read_formats(options->format, recipe, error)) ||
        (options->qualities && !read_qualities(options->qualities, recipe, error)))
        return false;
    return !perceptual || !recipe->encode.keep_quality ||
           ip_fail(error, IP_ERROR_USAGE, "--tune perceptual has tables of its own, so it cannot go with -q keep");
}
