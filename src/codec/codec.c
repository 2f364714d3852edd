// Hands a file to its format's codec, and does what all formats share.
#include "codec/formats.h"
#include "codec/metadata/color.h"
#include "codec/metadata/exif.h"

bool ip_header_set_shape(ip_header *header, int64_t width, int64_t height, int channels,
                         const ip_decode_options *options, ip_error *error) {
    if (!ip_check_size(width, height, options->max_pixels, error))
        return false;
    header->shape = (ip_shape){(int)width, (int)height, channels, IP_U8, IP_INTERLEAVED};
    return true;
}

static bool check_metadata_size(const char *kind, ip_bytes block, ip_error *error) {
    return block.size <= IP_MAX_METADATA ||
           ip_fail_input(error, "the %s is over the limit of %d MiB for metadata", kind, IP_MAX_METADATA >> 20);
}

static void interpret_exif(ip_header *header) {
    ip_metadata *metadata = &header->metadata;
    ip_bytes prefix = IP_LITERAL("Exif\0\0"); // JPEG's, which some writers carry into other formats
    if (ip_bytes_match(metadata->exif, 0, prefix))
        metadata->exif = ip_bytes_from(metadata->exif, prefix.size);
    ip_exif_summary summary = ip_exif_summarise(metadata->exif);
    if (summary.damaged)
        header->notes |= IP_NOTE_DAMAGED_EXIF;
    if (!summary.readable)
        metadata->exif = (ip_bytes){0};
    // HEIF turns its pixels by its own boxes, and readers must ignore EXIF's word.
    if (header->format == IP_FORMAT_HEIC || header->format == IP_FORMAT_AVIF)
        metadata->orientation = 1;
    else if (metadata->orientation <= 1)
        metadata->orientation = summary.orientation;
    if (metadata->dpi_x == 0) {
        metadata->dpi_x = summary.dpi_x;
        metadata->dpi_y = summary.dpi_y;
    }
}

static bool finish_metadata(ip_header *header, ip_error *error) {
    ip_metadata *metadata = &header->metadata;
    if (!check_metadata_size("ICC profile", metadata->icc, error) ||
        !check_metadata_size("EXIF data", metadata->exif, error) ||
        !check_metadata_size("XMP data", metadata->xmp, error))
        return false;
    interpret_exif(header);
    // Written so that NaN fails too.
    if (!(metadata->dpi_x >= 1 && metadata->dpi_x <= IP_MAX_DPI && metadata->dpi_y >= 1 &&
          metadata->dpi_y <= IP_MAX_DPI))
        metadata->dpi_x = metadata->dpi_y = 0;
    return true;
}

bool ip_read_header(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                    ip_error *error) {
    *header = (ip_header){0};
    if (!ip_recognise(file, options->named_format, &header->format, error))
        return false;
    const ip_codec *codec = ip_codec_of(header->format);
    if (!codec->read_header)
        return ip_fail_input(error, "reading %s " IP_MISSING_LIBRARY, codec->title, codec->missing_library);
    return codec->read_header(file, options, arena, header, error) && finish_metadata(header, error);
}

bool ip_decode(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header, ip_image *image,
               ip_error *error) {
    if (!ip_codec_of(header->format)->decode(file, options, arena, header, image, error) ||
        !finish_metadata(header, error))
        return false;
    if (!options->to_srgb)
        return true;
    ip_bytes profile = header->metadata.icc;
    header->metadata.icc = (ip_bytes){0};
    return ip_convert_to_srgb(image, profile, error);
}

bool ip_encode(const ip_image *image, const ip_metadata *metadata, const ip_encode_options *options, ip_arena *arena,
               ip_encoded *file, ip_error *error) {
    *file = (ip_encoded){0};
    return ip_format_check_writable(options->format, error) &&
           ip_codec_of(options->format)->encode(image, metadata, options, arena, file, error);
}
