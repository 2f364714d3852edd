#include "codec/formats.h"

#ifdef IP_WITH_WEBP
#include <webp/decode.h>
#include <webp/demux.h>
#include <webp/encode.h>
#include <webp/mux.h>

typedef struct first_frame {
    ip_bytes bitstream;
    ip_rect area;
} first_frame;

static ip_bytes find_chunk(const WebPDemuxer *demuxer, const char *name) {
    WebPChunkIterator found;
    if (!WebPDemuxGetChunk(demuxer, name, 1, &found))
        return (ip_bytes){0};
    ip_bytes chunk = {found.chunk.bytes, found.chunk.size};
    WebPDemuxReleaseChunkIterator(&found);
    return chunk;
}

static bool read_container(const WebPDemuxer *demuxer, const ip_decode_options *options, ip_header *header,
                           first_frame *frame, ip_error *error) {
    enum { LOSSLESS_FORMAT = 2, DECODER_BYTES_A_PIXEL = 5 };
    WebPIterator found;
    if (!WebPDemuxGetFrame(demuxer, 1, &found))
        return ip_fail_damaged(error, "WebP", "it has no frame");
    *frame = (first_frame){{found.fragment.bytes, found.fragment.size},
                           {found.x_offset, found.y_offset, found.width, found.height}};
    WebPDemuxReleaseIterator(&found);
    WebPBitstreamFeatures features;
    if (WebPGetFeatures(frame->bitstream.data, frame->bitstream.size, &features) != VP8_STATUS_OK)
        return ip_fail_damaged(error, "WebP", "its first frame has no valid header");

    header->lossless_webp = features.format == LOSSLESS_FORMAT;
    header->notes = WebPDemuxGetI(demuxer, WEBP_FF_FRAME_COUNT) > 1 ? IP_NOTE_FIRST_FRAME : 0;
    header->metadata = (ip_metadata){
        .icc = find_chunk(demuxer, "ICCP"), .exif = find_chunk(demuxer, "EXIF"), .xmp = find_chunk(demuxer, "XMP ")};
    bool has_alpha = features.has_alpha || (WebPDemuxGetI(demuxer, WEBP_FF_FORMAT_FLAGS) & ALPHA_FLAG);
    if (header->lossless_webp || has_alpha)
        header->decoder_bytes = DECODER_BYTES_A_PIXEL * (size_t)frame->area.width * (size_t)frame->area.height;
    return ip_header_set_shape(header, WebPDemuxGetI(demuxer, WEBP_FF_CANVAS_WIDTH),
                               WebPDemuxGetI(demuxer, WEBP_FF_CANVAS_HEIGHT), has_alpha ? 4 : 3, options, error);
}

static bool parse(ip_bytes file, const ip_decode_options *options, ip_header *header, first_frame *frame,
                  ip_error *error) {
    if (!ip_bytes_hold(file, 8, ip_get_le32(file.data + 4)))
        return ip_fail_truncated(error, "WebP", "before the size that its header gives");
    WebPDemuxer *demuxer = WebPDemux(&(WebPData){file.data, file.size});
    if (!demuxer)
        return ip_fail_damaged(error, "WebP", "its chunks do not make up a picture");
    bool parsed = read_container(demuxer, options, header, frame, error);
    WebPDemuxDelete(demuxer);
    return parsed;
}

bool ip_webp_read_header(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                         ip_error *error) {
    (void)arena;
    first_frame frame;
    return parse(file, options, header, &frame, error);
}

bool ip_webp_decode(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                    ip_image *image, ip_error *error) {
    (void)arena, (void)header;
    ip_header again = {0};
    first_frame frame;
    WebPDecoderConfig config;
    if (!parse(file, options, &again, &frame, error))
        return false;
    if (!WebPInitDecoderConfig(&config))
        return ip_fail_input(error, "libwebp is not the version that imgpipe was built with");
    ip_shape shape = image->shape;
    if (frame.area.width != shape.width || frame.area.height != shape.height)
        for (int y = 0; y < shape.height; y++)
            memset(ip_row(image, y), 0, (size_t)ip_row_bytes(shape));

    size_t left = (size_t)frame.area.x * (size_t)shape.channels;
    size_t room = (size_t)(shape.height - frame.area.y) * image->stride - left;
    config.output.colorspace = shape.channels == 4 ? MODE_RGBA : MODE_RGB;
    config.output.is_external_memory = 1;
    config.output.u.RGBA = (WebPRGBABuffer){ip_row(image, frame.area.y) + left, (int)image->stride, room};
    switch (WebPDecode(frame.bitstream.data, frame.bitstream.size, &config)) {
    case VP8_STATUS_OK:
        return true;
    case VP8_STATUS_OUT_OF_MEMORY:
        return ip_fail_memory(error);
    case VP8_STATUS_NOT_ENOUGH_DATA:
    case VP8_STATUS_SUSPENDED:
        return ip_fail_truncated(error, "WebP", "inside its first frame");
    default:
        return ip_fail_damaged(error, "WebP", "its first frame does not decode");
    }
}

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

static bool compress(const ip_image *image, const ip_encode_options *options, ip_arena *arena, WebPMemoryWriter *output,
                     ip_error *error) {
    WebPConfig config;
    WebPPicture picture;
    if (!WebPConfigInit(&config) || !WebPPictureInit(&picture))
        return ip_fail_input(error, "libwebp is not the version that imgpipe was built with");
    config.lossless = config.exact = options->lossless; // `exact` keeps the colour under transparent pixels
    if (!options->lossless)
        config.quality = (float)options->quality;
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

static bool set_chunk(WebPMux *mux, const char *name, ip_bytes chunk) {
    return chunk.size == 0 || WebPMuxSetChunk(mux, name, &(WebPData){chunk.data, chunk.size}, 0) == WEBP_MUX_OK;
}

static bool add_metadata(WebPData picture, const ip_metadata *metadata, int channels, ip_arena *arena, ip_bytes *file,
                         ip_error *error) {
    WebPMux *mux = WebPMuxCreate(&picture, 0);
    WebPData whole = {0};
    // WebP stores gray as RGB, which a gray profile does not describe.
    bool assembled = mux && (channels < 3 || set_chunk(mux, "ICCP", metadata->icc)) &&
                     set_chunk(mux, "EXIF", metadata->exif) && set_chunk(mux, "XMP ", metadata->xmp) &&
                     WebPMuxAssemble(mux, &whole) == WEBP_MUX_OK;
    *file = (ip_bytes){assembled ? ip_arena_copy(arena, whole.bytes, whole.size) : NULL, whole.size};
    WebPDataClear(&whole);
    WebPMuxDelete(mux);
    return file->data || ip_fail_memory(error);
}

bool ip_webp_encode(const ip_image *image, const ip_metadata *metadata, const ip_encode_options *options,
                    ip_arena *arena, ip_encoded *file, ip_error *error) {
    ip_shape shape = image->shape;
    if (shape.width > WEBP_MAX_DIMENSION || shape.height > WEBP_MAX_DIMENSION)
        return ip_fail_input(error, "%dx%d is over WebP's limit of %d pixels a side; PNG and TIFF hold it", shape.width,
                             shape.height, WEBP_MAX_DIMENSION);
    WebPMemoryWriter output;
    WebPMemoryWriterInit(&output);
    bool encoded =
        compress(image, options, arena, &output, error) &&
        add_metadata((WebPData){output.mem, output.size}, metadata, shape.channels, arena, &file->body, error);
    WebPMemoryWriterClear(&output);
    return encoded;
}
#endif
