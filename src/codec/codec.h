// Reading and writing image files in memory. All memory comes from the caller's arena. Messages give the cause and
// leave the file's name to the caller.
#pragma once

#include "core/image.h"
#include "core/isa.h"
#include "core/notes.h"

IP_BEGIN_C

typedef enum ip_format {
    IP_FORMAT_NONE,
    IP_FORMAT_PNG,
    IP_FORMAT_JPEG,
    IP_FORMAT_WEBP,
    IP_FORMAT_TIFF,
    IP_FORMAT_PNM,
    IP_FORMAT_NPY,
    IP_FORMAT_SAMPLES, // the rows without padding or header: one entry of a stacked .npy
    IP_FORMAT_BMP,
    IP_FORMAT_GIF,
    IP_FORMAT_TGA,
    IP_FORMAT_PSD,
    IP_FORMAT_HEIC,
    IP_FORMAT_AVIF,
    IP_FORMAT_UNREADABLE, // an image format that imgpipe does not read, such as JPEG XL or camera raw
} ip_format;

// By the name's suffix in any letter case; IP_FORMAT_NONE when that is not an image's.
ip_format ip_format_of_path(const char *path);
// The value of -f; IP_FORMAT_NONE unless it names a format that imgpipe writes.
ip_format ip_format_named(const char *name);
const char *ip_format_name(ip_format format);   // "jpeg"
const char *ip_format_suffix(ip_format format); // "jpg"
bool ip_format_holds_alpha(ip_format format);
// Fails with IP_ERROR_USAGE when imgpipe, or this build of it, cannot write the format.
bool ip_format_check_writable(ip_format format, ip_error *error);

enum {
    IP_MAX_METADATA = 16 << 20, // bytes of each of the ICC profile, EXIF and XMP
    IP_MAX_DPI = 65535,         // what JPEG can hold; a higher figure counts as unknown
    IP_MAX_JPEG_SCANS = 500,
};

// The byte ranges point into the file or the arena.
typedef struct ip_metadata {
    ip_bytes icc, exif, xmp; // `exif` starts at its TIFF header
    double dpi_x, dpi_y;     // 0 when unknown
    int orientation;         // as in EXIF, 1 to 8
    // What only a file of the same format can take over: PNG's texts, or JPEG's comments, IPTC and extended XMP. This
    // is the input from the first such chunk or segment to the last; a writer picks them out.
    ip_bytes remarks;
    ip_format remarks_format;
} ip_metadata;

typedef struct ip_header {
    ip_format format;
    ip_shape shape; // as stored: the pipeline turns it upright
    ip_metadata metadata;
    uint32_t notes;
    bool lossless_webp;
    size_t decoder_bytes; // about how much memory decoding takes beside the file and the pixels
} ip_header;

typedef struct ip_decode_options {
    uint64_t max_pixels;
    ip_format named_format; // what the file's name says, for formats without a signature
    bool to_srgb;
    ip_isa isa;
} ip_decode_options;

// Refuses a file by its first IP_TELLING_BYTES, or all of a shorter one, with the message that ip_read_header would
// give.
enum { IP_TELLING_BYTES = 4096 };
bool ip_could_be_image(ip_bytes first_bytes, ip_format named_format, ip_error *error);

// Recognises the content and checks the limits, without decoding.
bool ip_read_header(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                    ip_error *error);

// Decodes into `image`, which the caller allocated with the header's shape. It may add notes and metadata to the
// header, and may find fewer channels than announced: then it changes both shapes and keeps the stride.
bool ip_decode(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header, ip_image *image,
               ip_error *error);

typedef enum ip_metadata_policy {
    IP_METADATA_DEFAULT,
    IP_METADATA_NONE,
    IP_METADATA_COLOR,
    IP_METADATA_ALL,
} ip_metadata_policy;

// What an output of `shape` carries of its input's metadata. A profile for another colour space is dropped. When the
// pixels were turned upright the orientation is reset, in EXIF and XMP too; otherwise it is kept under every policy.
bool ip_metadata_for_output(const ip_metadata *input, ip_metadata_policy policy, bool turned_upright, ip_shape shape,
                            ip_arena *arena, ip_metadata *output, ip_error *error);

typedef enum ip_subsampling { IP_SUBSAMPLING_420, IP_SUBSAMPLING_422, IP_SUBSAMPLING_444 } ip_subsampling;

enum { IP_DEFAULT_QUALITY = 90, IP_PNG_FAST = 0 };

typedef struct ip_encode_options {
    ip_format format;
    int quality; // 1 to 100
    ip_subsampling subsampling;
    bool progressive;
    bool lossless;
    int png_level; // IP_PNG_FAST, or 1 to 9 through libpng
    ip_isa isa;
    int threads; // for an encoder that can split one image; the bytes never depend on it
} ip_encode_options;

// A file is these three in a row, any of which may be empty. So a body can be written from where a GPU left it.
typedef struct ip_encoded {
    ip_bytes head, body, tail;
} ip_encoded;

// The image has no alpha unless the format holds it, and is 8-bit and interleaved unless the format is NPY or SAMPLES.
// The result may point into the image.
bool ip_encode(const ip_image *image, const ip_metadata *metadata, const ip_encode_options *options, ip_arena *arena,
               ip_encoded *file, ip_error *error);

IP_END_C
