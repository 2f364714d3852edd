#ifdef IP_WITH_TIFF
#include "codec/tiff/libtiff.h"

#include <stdio.h>

static tmsize_t read_bytes(thandle_t handle, void *target, tmsize_t wanted) {
    ip_libtiff *tiff = handle;
    ip_bytes bytes = ip_bytes_from(tiff->file, ip_min_size(tiff->position, tiff->file.size));
    tiff->ran_out |= bytes.size < (size_t)wanted;
    bytes.size = ip_min_size(bytes.size, (size_t)wanted);
    ip_put_bytes(target, bytes);
    if (tiff->position < tiff->start_size)
        memcpy(target, tiff->start + tiff->position, ip_min_size(bytes.size, tiff->start_size - tiff->position));
    tiff->position += bytes.size;
    return (tmsize_t)bytes.size;
}

static tmsize_t write_nothing(thandle_t handle, void *source, tmsize_t size) {
    (void)handle, (void)source, (void)size;
    return -1;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence) {
    ip_libtiff *tiff = handle;
    tiff->position = offset + (whence == SEEK_CUR ? tiff->position : whence == SEEK_END ? tiff->file.size : 0);
    return tiff->position;
}

static int close_nothing(thandle_t handle) {
    (void)handle;
    return 0;
}

static toff_t file_size(thandle_t handle) {
    return ((ip_libtiff *)handle)->file.size;
}

#if IP_TIFF_HAS_OPEN_OPTIONS
static int keep_error(TIFF *handle, void *user, const char *module, const char *format, va_list arguments) {
    (void)handle, (void)module;
    ip_libtiff *tiff = user;
    if (!tiff->made_up_pixels)
        vsnprintf(tiff->message, sizeof tiff->message, format, arguments);
    return 1;
}

// The codecs for JPEG and fax only warn of data that ends early or makes no sense.
static int judge_warning(TIFF *handle, void *user, const char *module, const char *format, va_list arguments) {
    (void)handle, (void)module;
    ip_libtiff *tiff = user;
    char text[sizeof tiff->message];
    vsnprintf(text, sizeof text, format, arguments);
    // From 4.7, libtiff reads a Group 3 strip that runs out again from its start, as one that has no ends of lines.
    bool starts_again = strstr(text, "without EOL") && !strstr(text, "at line 0 ");
    if (starts_again || strstr(text, "Premature EOF") || strstr(text, "Premature end") ||
        strstr(text, "Improper JPEG strip") || (strstr(text, "Corrupt JPEG data") && !strstr(text, "extraneous"))) {
        tiff->made_up_pixels = true;
        memcpy(tiff->message, text, sizeof text);
    }
    return 1;
}

static TIFF *open_quietly(ip_libtiff *tiff) {
    TIFFOpenOptions *options = tiff->call.TIFFOpenOptionsAlloc();
    if (!options)
        return NULL;
    tiff->call.TIFFOpenOptionsSetErrorHandlerExtR(options, keep_error, tiff);
    tiff->call.TIFFOpenOptionsSetWarningHandlerExtR(options, judge_warning, tiff);
    TIFF *handle = tiff->call.TIFFClientOpenExt("libtiff", "rm", tiff, read_bytes, write_nothing, seek, close_nothing,
                                                file_size, NULL, NULL, options);
    tiff->call.TIFFOpenOptionsFree(options);
    return handle;
}
#else
static TIFF *open_quietly(ip_libtiff *tiff) {
    tiff->call.TIFFSetErrorHandler(NULL);
    tiff->call.TIFFSetWarningHandler(NULL);
    return tiff->call.TIFFClientOpen("libtiff", "rm", tiff, read_bytes, write_nothing, seek, close_nothing, file_size,
                                     NULL, NULL);
}
#endif

static void point_at(ip_libtiff *tiff, const ip_directory *page) {
    size_t width = page->is_big ? 8 : 4;
    tiff->is_page = true;
    tiff->start_size = 2 * width;
    memcpy(tiff->start, tiff->file.data, width);
    for (size_t i = 0; i < width; i++)
        tiff->start[width + (page->big_endian ? width - 1 - i : i)] = (uint8_t)(ip_directory_offset(page) >> 8 * i);
}

bool ip_libtiff_open(ip_libtiff *tiff, ip_bytes file, const ip_directory *page, ip_error *error) {
    *tiff = (ip_libtiff){.file = file, .message = "libtiff cannot read it"};
    if (page)
        point_at(tiff, page);
    if (!ip_load_functions(ip_tiff_soname, IP_TIFF_FUNCTIONS(IP_FUNCTION_NAME), &tiff->call, error))
        return false;
    tiff->handle = open_quietly(tiff);
    return tiff->handle || ip_libtiff_fail(tiff, error);
}

void ip_libtiff_close(ip_libtiff *tiff) {
    if (tiff->handle)
        tiff->call.TIFFClose(tiff->handle);
}

bool ip_libtiff_fail(const ip_libtiff *tiff, ip_error *error) {
    return tiff->ran_out ? ip_fail_truncated(error, "TIFF",
                                             tiff->is_page ? "before this page does" : "before its first page does")
                         : ip_fail_damaged(error, "TIFF", tiff->message);
}

uint16_t ip_libtiff_short(const ip_libtiff *tiff, uint32_t tag, uint16_t fallback) {
    tiff->call.TIFFGetFieldDefaulted(tiff->handle, tag, &fallback);
    return fallback;
}

uint32_t ip_libtiff_long(const ip_libtiff *tiff, uint32_t tag) {
    uint32_t value = 0;
    tiff->call.TIFFGetFieldDefaulted(tiff->handle, tag, &value);
    return value;
}
#endif
