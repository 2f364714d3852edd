// A TIFF file in memory, opened with libtiff.
#pragma once

#include "codec/formats.h"
#include "codec/loaded.h"
#include "codec/metadata/directory.h"

#include <tiffio.h>

// Version 4.5 brought message handlers that belong to one file.
#define IP_TIFF_HAS_OPEN_OPTIONS (TIFFLIB_VERSION >= 20221213)

// clang-format off
#if IP_TIFF_HAS_OPEN_OPTIONS
#define IP_TIFF_OPENERS(X) X(TIFFClientOpenExt) X(TIFFOpenOptionsAlloc) X(TIFFOpenOptionsFree) \
    X(TIFFOpenOptionsSetErrorHandlerExtR) X(TIFFOpenOptionsSetWarningHandlerExtR)
#else
#define IP_TIFF_OPENERS(X) X(TIFFClientOpen) X(TIFFSetErrorHandler) X(TIFFSetWarningHandler)
#endif
#define IP_TIFF_FUNCTIONS(X) IP_TIFF_OPENERS(X) \
    X(TIFFClose) X(TIFFGetField) X(TIFFGetFieldDefaulted) X(TIFFSetField) X(TIFFIsTiled) \
    X(TIFFComputeStrip) X(TIFFComputeTile) X(TIFFReadEncodedStrip) X(TIFFReadEncodedTile) X(TIFFReadRGBAImageOriented)
// clang-format on

typedef struct ip_libtiff {
    struct {
        IP_TIFF_FUNCTIONS(IP_FUNCTION_POINTER)
    } call;
    TIFF *handle;
    ip_bytes file;
    uint64_t position;
    uint8_t start[16]; // what libtiff sees of the file's header, which makes a later page its first
    size_t start_size;
    bool is_page;
    bool ran_out;        // libtiff asked for bytes beyond the end
    bool made_up_pixels; // a codec of its went on where a strip had no more
    char message[256];   // its latest error
} ip_libtiff;

// `tiff` must stay where it is until it is closed, which is safe after a failure too. `page` may be NULL.
bool ip_libtiff_open(ip_libtiff *tiff, ip_bytes file, const ip_directory *page, ip_error *error);
void ip_libtiff_close(ip_libtiff *tiff);

// After a call that failed: sets the error. Returns false.
bool ip_libtiff_fail(const ip_libtiff *tiff, ip_error *error);

// A tag's value, or its default, or `fallback`.
uint16_t ip_libtiff_short(const ip_libtiff *tiff, uint32_t tag, uint16_t fallback);
uint32_t ip_libtiff_long(const ip_libtiff *tiff, uint32_t tag);
