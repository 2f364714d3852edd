// Reading and writing image files in memory. All memory comes from the caller's arena. Messages give the cause and
// leave the file's name to the caller.
#pragma once

#include "core/geometry.h"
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
bool ip_format_is_array(ip_format format);
// Fails with IP_ERROR_USAGE when imgpipe, or this build of it, cannot write the format.
bool ip_format_check_writable(ip_format format, ip_error *error);

enum {
    IP_MAX_METADATA = 16 << 20, // bytes of each of the ICC profile, EXIF and XMP
    IP_MAX_DPI = 65535,         // what JPEG can hold; a higher figure counts as unknown
    IP_MAX_JPEG_SCANS = 500,
    IP_MAX_PAGES = 100000, // or frames, of one file
};

// The byte ranges point into the file or the arena.
typedef struct ip_metadata {
    // `icc` describes the decoded pixels however the file states their colours, and is empty for plain sRGB. `exif`
    // starts at its TIFF header.
    ip_bytes icc, exif, xmp;
    double dpi_x, dpi_y;              // 0 when unknown
    bool dpi_was_given;               // so it overrules any resolution among the remarks
    int orientation;                  // as in EXIF, 1 to 8
    uint32_t aspect_x, aspect_y;      // densities without a unit, for pixels that are not square; else 0
    bool icc_is_derived;              // from such another statement
    uint8_t hdr_primaries, hdr_curve; // for PQ and HLG, the numbers of ITU-T H.273 that `icc` stands for; else 0

    uint32_t maximum; // the stored value of white in an image of IP_U16, whose alpha always runs to 65535; else 0

    // Set while the samples are its indices. `icc` then describes its colours.
    const struct ip_palette *palette;

    // What only a file of the same format can take over, such as PNG's texts, JPEG's comments or TIFF's private tags.
    // This is the part of the input that holds them; a writer picks them out.
    ip_bytes remarks;
    ip_format remarks_format;
    uint64_t page_at;        // where in them the directory of a TIFF's page is; 0 for a file that is read alone
    bool page_is_big_endian; // and so must all pages of its output be
    bool is_slice;           // of a stack whose description holds only while all slices are stored alike
    bool has_remarks;        // some that would be missed
    bool has_placement;      // some that hold only while the pixels stay where they are, such as map coordinates
    ip_bytes trailer;        // whatever follows the picture's end
    bool trailer_is_remark;
    const char *uncarried; // names a piece of metadata that no output can take over, as in "a second EXIF block"
} ip_metadata;

// How a JPEG was quantised and sampled.
typedef struct ip_jpeg_source {
    const uint8_t *tables[3]; // by component, in the file, from the byte that gives their precision; or NULL
    int across, down;         // pixels to a chroma sample; 0 without colour
} ip_jpeg_source;

// How the file stores its pixels, as far as a replacement may fall short of that.
typedef struct ip_storage {
    bool has_palette; // whose colours take the place of the indices
    bool is_cmyk_or_lab;
    bool is_lossy;
    int webp_quantiser; // of a lossy WebP, from 0 to 127
    ip_bytes vp8_frame; // of such a file, where it is all of the picture
    ip_jpeg_source jpeg;
    int pixels_per_chroma; // of an AVIF in colour
} ip_storage;

// Where a file holds its samples as they are decoded: from the top row down, without compression or padding.
typedef struct ip_plain_rows {
    size_t offset;   // 0 for any other file
    bool big_endian; // of 16-bit samples
} ip_plain_rows;

typedef struct ip_header {
    ip_format format;
    ip_shape shape; // as stored: the pipeline turns it upright
    ip_metadata metadata;
    uint32_t notes;
    ip_storage storage;
    ip_plain_rows plain_rows;
    bool states_colors;         // in the format's own way, which EXIF does not overrule
    ip_bytes ink_profile;       // through which a CMYK file is decoded
    size_t decoder_bytes;       // about how much memory decoding takes beside the file and the pixels
    const struct ip_page *page; // NULL for a file that is read alone
} ip_header;

typedef struct ip_decode_options {
    uint64_t max_pixels;
    ip_format named_format; // what the file's name says, for formats without a signature
    bool thorough;          // pass over a JPEG's scans even where nothing hints at more behind them
    ip_isa isa;
    bool palette_indices; // a palette image becomes one channel of its indices
    bool keep_depth;      // samples of 9 to 16 bits become IP_U16, with their stored values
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
    IP_METADATA_PUBLIC, // as ALL, less location, serial numbers and maker notes
} ip_metadata_policy;

// What has happened to a picture since its file, as far as metadata cares.
typedef struct ip_changes {
    bool turned_upright;
    bool moved, swapped_axes; // from the source as it is stored; a new size counts as moving
    bool in_srgb;             // the colours were converted, or declared to be sRGB
    ip_bytes profile;         // that describes the pixels now
} ip_changes;

typedef struct ip_destination {
    ip_format format;
    ip_metadata_policy policy; // the default is IP_METADATA_COLOR, but for a note on what is no ordinary metadata
    ip_shape shape;
    ip_changes changes;
    int dpi; // to state in place of the input's, under every policy; else 0
} ip_destination;

// What the output carries of its input's metadata, rewritten so that it is true there. What it should carry and cannot
// is added to `notes`, and named in the output's `uncarried`. An orientation that was not applied is kept under every
// policy, and so is a palette, where the result has one channel and the format can hold it.
bool ip_metadata_for_output(const ip_metadata *input, const ip_destination *destination, ip_arena *arena,
                            ip_metadata *output, uint32_t *notes, ip_error *error);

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
    int threads;           // for an encoder that can split one image; the bytes never depend on it
    bool bitmap;           // PNM's P4, for an image that is black and white
    bool optimize;         // spend time on fewer bytes for the same pixels
    bool perceptual;       // JPEG: quantise by what the eye sees; it implies `optimize`
    bool keep_quality;     // JPEG: the source's quantisation tables and subsampling
    int dpi;               // the resolution that the output states; 0 for the input's
    ip_jpeg_source source; // for `keep_quality`; without tables, `quality` and `subsampling` apply
    bool swapped_axes;     // since that source
} ip_encode_options;

static inline bool ip_keeps_source_tables(const ip_encode_options *options) {
    return options->format == IP_FORMAT_JPEG && options->keep_quality && options->source.tables[0];
}

// Whether one call of a GPU encoder can serve both.
bool ip_encode_alike(const ip_encode_options *a, const ip_encode_options *b);

bool ip_is_black_and_white(const ip_image *image);

// Whether these options keep less detail than the original has: in lossy coding, or in chroma.
bool ip_quantises_more(const ip_storage *original, const ip_encode_options *options);
bool ip_subsamples_more(const ip_storage *original, ip_shape shape, const ip_encode_options *options);

// A file is these three in a row, any of which may be empty. So a body can be written from where a GPU left it.
typedef struct ip_encoded {
    ip_bytes head, body, tail;
} ip_encoded;

static inline size_t ip_encoded_size(const ip_encoded *file) {
    return file->head.size + file->body.size + file->tail.size;
}

// The image has no alpha unless the format holds it, and is interleaved and of integers unless the format is NPY or
// SAMPLES. The result may point into the image.
bool ip_encode(const ip_image *image, const ip_metadata *metadata, const ip_encode_options *options, ip_arena *arena,
               ip_encoded *file, ip_error *error);

// An input, and where its stored pixels are to go.
typedef struct ip_original {
    ip_bytes file;
    const ip_header *header;
    ip_geometry geometry;
    ip_shape shape; // of the output
} ip_original;

static inline bool ip_original_moves(const ip_original *original) {
    return ip_geometry_moves(original->geometry) || original->shape.width != original->header->shape.width ||
           original->shape.height != original->header->shape.height;
}

// Makes a file of the original's format from its coded pixels, with this metadata. `file` stays empty where the format
// cannot do that, or cannot move them so. The result may point into the original.
bool ip_repack(const ip_original *original, const ip_metadata *metadata, const ip_encode_options *options,
               ip_arena *arena, ip_encoded *file, ip_error *error);

// The notes on what decoding loses and repacking keeps.
uint32_t ip_format_repacks_whole(ip_format format);

// The last part of both, for a file that was encoded elsewhere.
bool ip_append_trailer(ip_encoded *file, ip_bytes trailer, ip_arena *arena, ip_error *error);

IP_END_C
