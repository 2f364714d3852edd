#include "codec/formats.h"

#ifdef IP_WITH_WEBP
#include "codec/pages/list.h"
#include "codec/webp/chunks.h"
#include "codec/webp/vp8.h"

#include <webp/decode.h>
#include <webp/demux.h>

typedef struct first_frame {
    ip_bytes bitstream;
    ip_rect area;
} first_frame;

static void read_metadata(ip_bytes file, ip_metadata *metadata) {
    size_t end = ip_max_size(IP_WEBP_CHUNK_HEAD + (size_t)ip_get_le32(file.data + 4), IP_RIFF_HEADER_SIZE);
    ip_bytes rest = {file.data + IP_RIFF_HEADER_SIZE, end - IP_RIFF_HEADER_SIZE};
    for (ip_webp_chunk found; ip_webp_next_chunk(&rest, &found);) {
        if (strcmp(found.name, "ICCP") == 0)
            ip_take_block(metadata, &metadata->icc, found.content);
        else if (strcmp(found.name, "EXIF") == 0)
            ip_take_block(metadata, &metadata->exif, found.content);
        else if (strcmp(found.name, "XMP ") == 0)
            ip_take_block(metadata, &metadata->xmp, found.content);
        else if (ip_webp_is_remark(&found))
            ip_add_remark(metadata, found.content.data - IP_WEBP_CHUNK_HEAD, found.content.data + found.content.size);
    }
    ip_take_trailer(metadata, ip_bytes_from(file, end - rest.size));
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

    header->storage.is_lossy = features.format != LOSSLESS_FORMAT;
    header->notes = WebPDemuxGetI(demuxer, WEBP_FF_FRAME_COUNT) > 1 ? IP_NOTE_FIRST_FRAME : 0;
    bool has_alpha = features.has_alpha || (WebPDemuxGetI(demuxer, WEBP_FF_FORMAT_FLAGS) & ALPHA_FLAG);
    if (!header->storage.is_lossy || has_alpha)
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

// libwebp does not tell the quantiser.
static void read_lossy_coding(first_frame frame, ip_header *header) {
    ip_shape shape = header->shape;
    bool is_all = shape.channels == 3 && frame.area.width == shape.width && frame.area.height == shape.height;
    for (ip_webp_chunk found; ip_webp_next_chunk(&frame.bitstream, &found); is_all = false) {
        if (strcmp(found.name, "VP8 ") != 0)
            continue;
        if (is_all)
            header->storage.vp8_frame = found.content;
        header->storage.webp_quantiser = ip_vp8_quantiser(found.content);
    }
}

bool ip_webp_read_header(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                         ip_error *error) {
    (void)arena;
    first_frame frame;
    if (!parse(file, options, header, &frame, error))
        return false;
    read_metadata(file, &header->metadata);
    read_lossy_coding(frame, header);
    return true;
}

// `which` names the frame in a message.
static bool decode_bitstream(ip_bytes bitstream, ip_rect area, const ip_image *image, const char *which,
                             ip_error *error) {
    WebPDecoderConfig config;
    if (!WebPInitDecoderConfig(&config))
        return ip_fail_input(error, "libwebp is not the version that imgpipe was built with");
    ip_shape shape = image->shape;
    size_t left = (size_t)area.x * (size_t)shape.channels;
    size_t room = (size_t)(shape.height - area.y) * image->stride - left;
    config.output.colorspace = shape.channels == 4 ? MODE_RGBA : MODE_RGB;
    config.output.is_external_memory = 1;
    config.output.u.RGBA = (WebPRGBABuffer){ip_row(image, area.y) + left, (int)image->stride, room};
    switch (WebPDecode(bitstream.data, bitstream.size, &config)) {
    case VP8_STATUS_OK:
        return true;
    case VP8_STATUS_OUT_OF_MEMORY:
        return ip_fail_memory(error);
    case VP8_STATUS_NOT_ENOUGH_DATA:
    case VP8_STATUS_SUSPENDED:
        return ip_fail_input(error, "WebP is truncated: the data ends inside %s frame", which);
    default:
        return ip_fail_input(error, "WebP is damaged: %s frame does not decode", which);
    }
}

bool ip_webp_decode(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                    ip_image *image, ip_error *error) {
    (void)arena, (void)header;
    ip_header again = {0};
    first_frame frame;
    if (!parse(file, options, &again, &frame, error))
        return false;
    ip_shape shape = image->shape;
    if (frame.area.width != shape.width || frame.area.height != shape.height)
        for (int y = 0; y < shape.height; y++)
            memset(ip_row(image, y), 0, (size_t)ip_row_bytes(shape));
    return decode_bitstream(frame.bitstream, frame.area, image, "its first", error);
}

bool ip_webp_decode_frame(const ip_page *page, const ip_decode_options *options, ip_arena *arena, ip_image *patch,
                          ip_error *error) {
    (void)options, (void)arena;
    return decode_bitstream(page->frame.coded, (ip_rect){0}, patch, "this", error);
}
#endif
