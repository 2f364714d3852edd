// What each format implements, behind the functions of codec.h.
#pragma once

#include "codec/bytes.h"
#include "codec/codec.h"

// Gets a file with the format's signature, and a header that is zeroed but for `format` and `page`. The caller derives
// the orientation from EXIF.
typedef bool ip_header_reader(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                              ip_error *error);
typedef bool ip_decoder(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                        ip_image *image, ip_error *error);
// Gets a zeroed `file`.
typedef bool ip_encoder(const ip_image *image, const ip_metadata *metadata, const ip_encode_options *options,
                        ip_arena *arena, ip_encoded *file, ip_error *error);
typedef bool ip_repacker(const ip_original *original, const ip_metadata *metadata, const ip_encode_options *options,
                         ip_arena *arena, ip_encoded *file, ip_error *error);

struct ip_pages;
// May list none for a file of one picture.
typedef bool ip_page_lister(struct ip_pages *pages, ip_error *error);
// Gives an animation's frame as it is stored. Like a decoder, it may find fewer channels.
typedef bool ip_frame_decoder(const struct ip_page *page, const ip_decode_options *options, ip_arena *arena,
                              ip_image *patch, ip_error *error);

extern const struct ip_joining ip_tiff_joining, ip_webp_joining;
ip_page_lister ip_tiff_list_pages, ip_gif_list_frames, ip_png_list_frames, ip_webp_list_frames;
ip_frame_decoder ip_gif_decode_frame, ip_png_decode_frame, ip_webp_decode_frame;
ip_header_reader ip_jpeg_read_header, ip_pnm_read_header, ip_bmp_read_header, ip_gif_read_header, ip_tga_read_header,
    ip_psd_read_header, ip_webp_read_header, ip_tiff_read_header, ip_heif_read_header;
ip_decoder ip_jpeg_decode, ip_pnm_decode, ip_bmp_decode, ip_gif_decode, ip_tga_decode, ip_psd_decode, ip_webp_decode,
    ip_tiff_decode, ip_heif_decode;
ip_repacker ip_jpeg_repack;
ip_encoder ip_jpeg_encode, ip_pnm_encode, ip_npy_encode, ip_samples_encode, ip_webp_encode, ip_tiff_encode,
    ip_avif_encode;
ip_repacker ip_webp_repack, ip_tiff_repack, ip_avif_repack;

typedef struct ip_codec {
    const char *name;     // as -f takes it
    const char *title;    // as messages spell it
    const char *suffix;   // the usual one
    const char *suffixes; // all of them, with a space on each side
    bool holds_alpha;
    ip_header_reader *read_header;
    ip_decoder *decode;
    ip_encoder *encode;
    ip_repacker *repack;
    uint32_t repacks_whole;                        // see ip_format_repacks_whole
    const char *reading_library, *writing_library; // where a build may lack them
    bool holds_16_bits;
    ip_page_lister *list_pages;
    ip_frame_decoder *decode_frame;
    const struct ip_joining *joining;
} ip_codec;

const ip_codec *ip_codec_of(ip_format format);

// The format by content. Fails, saying what the file is instead, unless imgpipe reads it.
bool ip_recognise(ip_bytes file, ip_format named_format, ip_format *format, ip_error *error);

// ip_read_header, once `format` and `page` are set.
bool ip_fill_header(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                    ip_error *error);

// Checks the size against the limits and sets the header's shape.
bool ip_header_set_shape(ip_header *header, int64_t width, int64_t height, int channels,
                         const ip_decode_options *options, ip_error *error);

// For samples that run to `maximum`: makes the shape 16-bit if they need that and may have it, or notes the loss.
void ip_header_set_depth(ip_header *header, uint32_t maximum, bool keeps_depth);

// Keeps a copy if the options ask for indices. ip_read_header then makes the shape one channel, and the decoder must
// give indices for a header with a palette.
bool ip_header_offer_palette(ip_header *header, const struct ip_palette *palette, const ip_decode_options *options,
                             ip_arena *arena, ip_error *error);

// Extends the metadata's remarks over a later part of the same file.
static inline void ip_add_remark(ip_metadata *metadata, const uint8_t *start, const uint8_t *end) {
    start = metadata->remarks.size ? metadata->remarks.data : start;
    metadata->remarks = (ip_bytes){start, (size_t)(end - start)};
    metadata->has_remarks = true;
}

// False for NaN too.
static inline bool ip_is_usual_dpi(double x, double y) {
    return x >= 1 && x <= IP_MAX_DPI && y >= 1 && y <= IP_MAX_DPI;
}

// Takes a block of which a file should have one. A second that differs cannot be carried.
void ip_take_block(ip_metadata *metadata, ip_bytes *block, ip_bytes found);

// Takes what follows the picture's end, unless it is only padding.
void ip_take_trailer(ip_metadata *metadata, ip_bytes rest);
bool ip_is_padding(ip_bytes bytes);

// Sets the output's remarks to the chunks that it takes over from a PNG, or needs for what it has no other chunk for.
bool ip_png_remarks_for_output(const ip_metadata *input, const ip_destination *destination, ip_arena *arena,
                               ip_metadata *output, ip_error *error);

// The rows without their padding: the image's own memory when it has none.
bool ip_pack_rows(const ip_image *image, ip_arena *arena, ip_bytes *packed, ip_error *error);
bool ip_pack_big_endian(const ip_image *image, ip_arena *arena, ip_bytes *packed, ip_error *error); // of IP_U16

#define ip_fail_input(error, ...) ip_fail(error, IP_ERROR_INPUT, __VA_ARGS__)
#define ip_fail_truncated(error, title, where) ip_fail_input(error, "%s is truncated: the data ends %s", title, where)
#define ip_fail_truncated_at(error, title, row, rows)                                                                  \
    ip_fail_input(error, "%s is truncated: the data ends at row %d of %d", title, (int)(row), (int)(rows))
#define ip_fail_damaged(error, title, cause) ip_fail_input(error, "%s is damaged: %s", title, cause)
#define IP_MISSING_LIBRARY "needs %s, which this build of imgpipe lacks; install it and build again"
