#include "codec/formats.h"

#ifdef IP_WITH_WEBP
#include "codec/webp/chunks.h"

#include <webp/encode.h>
#include <webp/mux.h>

enum { LOSSLESS_EFFORT = 8, BEST_ALPHA_FILTER = 2 };

static void pack_argb(const ip_image *image, uint32_t *argb) {
    int channels = image->shape.channels;
    size_t next_color = channels < 3 ? 0 : 1;
    for (int y = 0; y < image->shape.height; y++) {
        const uint8_t *pixel = ip_row(image, y);
        for (int x = 0; x < image->shape.width; x++, pixel += channels) {
            uint32_t alpha = ip_has_alpha(channels) ? pixel[channels - 1] : UINT8_MAX;
            *argb++ = alpha << 24 | (uint32_t)pixel[0] << 16 | (uint32_t)pixel[next_color] << 8 | pixel[2 * next_color];
        }
    }
}

static bool compress(const ip_image *image, const ip_encode_options *options, bool hard, ip_arena *arena,
                     WebPMemoryWriter *output, ip_error *error) {
    WebPConfig config;
    WebPPicture picture;
    if (!WebPConfigInit(&config) || !WebPPictureInit(&picture))
        return ip_fail_input(error, "libwebp is not the version that imgpipe was built with");
    config.lossless = config.exact = options->lossless; // `exact` keeps the colour under transparent pixels
    if (!options->lossless)
        config.quality = (float)options->quality;
    if (hard && options->lossless)
        WebPConfigLosslessPreset(&config, LOSSLESS_EFFORT);
    if (hard)
        config.alpha_filtering = BEST_ALPHA_FILTER;
    picture.use_argb = 1;
    picture.width = picture.argb_stride = image->shape.width;
    picture.height = image->shape.height;
    picture.writer = WebPMemoryWrite;
    picture.custom_ptr = output;
    picture.argb = ip_arena_take(arena, (size_t)picture.width * (size_t)picture.height * sizeof *picture.argb);
    if (!picture.argb)
        return ip_fail_memory(error);
    pack_argb(image, picture.argb);
    bool encoded = WebPEncode(&config, &picture);
    WebPEncodingError cause = picture.error_code;
    WebPPictureFree(&picture);
    if (cause == VP8_ENC_ERROR_PARTITION0_OVERFLOW || cause == VP8_ENC_ERROR_PARTITION_OVERFLOW)
        return ip_fail_input(error, "the picture has too much detail for lossy WebP; lower -q, or use --lossless");
    return encoded || ip_fail_memory(error);
}

static bool set_chunk(WebPMux *mux, const char *name, ip_bytes content) {
    return content.size == 0 || WebPMuxSetChunk(mux, name, &(WebPData){content.data, content.size}, 0) == WEBP_MUX_OK;
}

// Unknown chunks belong at the end of a file in the extended format, which libwebp chooses once it is given any of
// them.
static bool set_first_remark(WebPMux *mux, ip_bytes *remarks) {
    ip_webp_chunk first;
    return !ip_webp_next_chunk(remarks, &first) ||
           WebPMuxSetChunk(mux, first.name, &(WebPData){first.content.data, first.content.size}, 0) == WEBP_MUX_OK;
}

static bool append_remarks(WebPData whole, ip_bytes remarks, ip_arena *arena, ip_bytes *file) {
    uint8_t *start = ip_arena_take(arena, whole.size + remarks.size + 1);
    if (!start)
        return false;
    uint8_t *at = ip_put_bytes(start, (ip_bytes){whole.bytes, whole.size});
    for (ip_webp_chunk found; ip_webp_next_chunk(&remarks, &found);) {
        if (!ip_webp_is_remark(&found))
            continue;
        at = ip_put_bytes(at,
                          (ip_bytes){found.content.data - IP_WEBP_CHUNK_HEAD, IP_WEBP_CHUNK_HEAD + found.content.size});
        if (found.content.size % 2)
            *at++ = 0;
    }
    *file = (ip_bytes){start, (size_t)(at - start)};
    ip_put_le32(start + 4, (uint32_t)file->size - IP_WEBP_CHUNK_HEAD);
    return true;
}

static bool add_metadata(WebPData picture, const ip_metadata *metadata, ip_arena *arena, ip_bytes *file,
                         ip_error *error) {
    WebPMux *mux = WebPMuxCreate(&picture, 0);
    WebPData whole = {0};
    ip_bytes remarks = metadata->remarks_format == IP_FORMAT_WEBP ? metadata->remarks : (ip_bytes){0};
    bool assembled = mux && set_chunk(mux, "ICCP", metadata->icc) && set_chunk(mux, "EXIF", metadata->exif) &&
                     set_chunk(mux, "XMP ", metadata->xmp) && set_first_remark(mux, &remarks) &&
                     WebPMuxAssemble(mux, &whole) == WEBP_MUX_OK && append_remarks(whole, remarks, arena, file);
    WebPDataClear(&whole);
    WebPMuxDelete(mux);
    return assembled || ip_fail_memory(error);
}

bool ip_webp_encode(const ip_image *image, const ip_metadata *metadata, const ip_encode_options *options,
                    ip_arena *arena, ip_encoded *file, ip_error *error) {
    ip_shape shape = image->shape;
    if (shape.width > WEBP_MAX_DIMENSION || shape.height > WEBP_MAX_DIMENSION)
        return ip_fail_input(error, "%dx%d is over WebP's limit of %d pixels a side; PNG and TIFF hold it", shape.width,
                             shape.height, WEBP_MAX_DIMENSION);
    // More effort does not always pay, and lossy colours can be coded in no other way that keeps the pixels.
    bool tries_hard = options->optimize && (options->lossless || ip_has_alpha(shape.channels));
    WebPMemoryWriter usual, hard;
    WebPMemoryWriterInit(&usual);
    WebPMemoryWriterInit(&hard);
    bool encoded = compress(image, options, false, arena, &usual, error) &&
                   (!tries_hard || compress(image, options, true, arena, &hard, error));
    const WebPMemoryWriter *smaller = tries_hard && hard.size < usual.size ? &hard : &usual;
    encoded = encoded && add_metadata((WebPData){smaller->mem, smaller->size}, metadata, arena, &file->body, error);
    WebPMemoryWriterClear(&usual);
    WebPMemoryWriterClear(&hard);
    return encoded;
}

// The chunks of the picture or animation alone, as a file.
static bool strip_metadata(ip_bytes file, ip_arena *arena, ip_bytes *bare) {
    ip_bytes rest = ip_bytes_from(file, IP_RIFF_HEADER_SIZE);
    rest.size = ip_min_size(rest.size, ip_get_le32(file.data + 4) - 4);
    uint8_t *start = ip_arena_take_zeroed(arena, file.size + 1);
    if (!start)
        return false;
    uint8_t *at = ip_put_bytes(start, (ip_bytes){file.data, IP_RIFF_HEADER_SIZE});
    for (ip_webp_chunk found; ip_webp_next_chunk(&rest, &found);) {
        if (ip_webp_is_remark(&found) || strstr("ICCP EXIF XMP ", found.name))
            continue;
        memcpy(at, found.content.data - IP_WEBP_CHUNK_HEAD, IP_WEBP_CHUNK_HEAD + found.content.size);
        if (strcmp(found.name, "VP8X") == 0 && found.content.size)
            at[IP_WEBP_CHUNK_HEAD] &= (uint8_t) ~(ICCP_FLAG | EXIF_FLAG | XMP_FLAG);
        at += IP_WEBP_CHUNK_HEAD + ip_round_up(found.content.size, 2);
    }
    *bare = (ip_bytes){start, (size_t)(at - start)};
    ip_put_le32(start + 4, (uint32_t)bare->size - IP_WEBP_CHUNK_HEAD);
    return true;
}

bool ip_webp_repack(const ip_original *original, const ip_metadata *metadata, const ip_encode_options *options,
                    ip_arena *arena, ip_encoded *file, ip_error *error) {
    (void)options;
    ip_bytes bare;
    if (ip_original_moves(original))
        return true;
    if (!strip_metadata(original->file, arena, &bare))
        return ip_fail_memory(error);
    // libwebp is stricter here than in decoding, and what it refuses cannot be repacked.
    if (!add_metadata((WebPData){bare.data, bare.size}, metadata, arena, &file->body, &(ip_error){0}))
        file->body = (ip_bytes){0};
    return true;
}
#endif
