// Hands a file to its format's codec, and does what all formats share.
#include "codec/formats.h"
#include "codec/metadata/color.h"
#include "codec/metadata/color_space.h"
#include "codec/metadata/exif.h"
#include "codec/metadata/xmp.h"
#include "codec/pages/player.h"
#include "codec/palette.h"
#include "codec/samples.h"

bool ip_header_set_shape(ip_header *header, int64_t width, int64_t height, int channels,
                         const ip_decode_options *options, ip_error *error) {
    if (!ip_check_size(width, height, options->max_pixels, error))
        return false;
    header->shape = (ip_shape){(int)width, (int)height, channels, IP_U8, IP_INTERLEAVED};
    return true;
}

void ip_header_set_depth(ip_header *header, uint32_t maximum, bool keeps_depth) {
    if (maximum <= UINT8_MAX)
        return;
    if (!keeps_depth) {
        header->notes |= IP_NOTE_REDUCED_DEPTH;
        return;
    }
    header->shape.sample = IP_U16;
    header->metadata.maximum = maximum;
    header->notes |= maximum < UINT16_MAX ? IP_NOTE_MAXIMUM_LEFT_OUT : 0;
}

bool ip_header_offer_palette(ip_header *header, const ip_palette *palette, const ip_decode_options *options,
                             ip_arena *arena, ip_error *error) {
    if (!options->palette_indices)
        return true;
    header->metadata.palette = ip_arena_copy(arena, palette, sizeof *palette);
    return header->metadata.palette || ip_fail_memory(error);
}

void ip_take_block(ip_metadata *metadata, ip_bytes *block, ip_bytes found) {
    if (!block->size)
        *block = found;
    else if (found.size && !ip_bytes_equal(*block, found))
        metadata->uncarried = "a second block of EXIF, XMP or ICC data";
}

bool ip_is_padding(ip_bytes bytes) {
    enum { END_OF_TEXT_FILE = 0x1a };
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = bytes.data[i];
        if (byte != 0 && byte != UINT8_MAX && byte != ' ' && byte != END_OF_TEXT_FILE && (byte < '\t' || byte > '\r'))
            return false;
    }
    return true;
}

void ip_take_trailer(ip_metadata *metadata, ip_bytes rest) {
    if (!ip_is_padding(rest))
        metadata->trailer = rest;
}

static bool check_metadata_size(const char *kind, ip_bytes block, ip_error *error) {
    return block.size <= IP_MAX_METADATA ||
           ip_fail_input(error, "the %s is over the limit of %d MiB for metadata", kind, IP_MAX_METADATA >> 20);
}

// XMP counts only where nothing else states an orientation, as in Pillow.
static int stated_orientation(const ip_header *header, const ip_exif_summary *exif) {
    // HEIF turns its pixels by its own boxes, and readers must ignore any other word.
    if (header->format == IP_FORMAT_HEIC || header->format == IP_FORMAT_AVIF)
        return 1;
    if (header->metadata.orientation > 1)
        return header->metadata.orientation;
    return exif->has_orientation ? exif->orientation : ip_xmp_orientation(header->metadata.xmp);
}

static void interpret_exif(ip_header *header) {
    ip_metadata *metadata = &header->metadata;
    metadata->exif = ip_exif_without_prefix(metadata->exif);
    ip_exif_summary summary = ip_exif_summarise(metadata->exif);
    if (summary.damaged)
        header->notes |= IP_NOTE_DAMAGED_EXIF;
    if (!summary.readable && !ip_is_padding(metadata->exif))
        metadata->uncarried = "EXIF data that cannot be read";
    if (!summary.readable)
        metadata->exif = (ip_bytes){0};
    metadata->orientation = stated_orientation(header, &summary);
    if (metadata->dpi_x == 0) {
        metadata->dpi_x = summary.dpi_x;
        metadata->dpi_y = summary.dpi_y;
    }
}

static bool settle_colors(ip_header *header, ip_arena *arena, ip_error *error) {
    ip_metadata *metadata = &header->metadata;
    if (header->storage.is_cmyk_or_lab) { // decoding gives sRGB
        header->ink_profile = metadata->icc;
        metadata->icc = (ip_bytes){0};
        return true;
    }
    if (metadata->icc.size && !ip_profile_channels(metadata->icc))
        metadata->uncarried = "an ICC profile that cannot be read";
    ip_directory first;
    ip_color_space space;
    return metadata->icc.size || header->states_colors || !ip_directory_first(metadata->exif, &first) ||
           !ip_exif_color_space(&first, &space) || ip_header_set_colors(header, &space, arena, error);
}

static bool finish_metadata(ip_header *header, ip_arena *arena, ip_error *error) {
    ip_metadata *metadata = &header->metadata;
    if (!check_metadata_size("ICC profile", metadata->icc, error) ||
        !check_metadata_size("EXIF data", metadata->exif, error) ||
        !check_metadata_size("XMP data", metadata->xmp, error))
        return false;
    metadata->remarks_format = header->format;
    interpret_exif(header);
    if (!ip_is_usual_dpi(metadata->dpi_x, metadata->dpi_y))
        metadata->dpi_x = metadata->dpi_y = 0;
    if (metadata->dpi_x > 0 || metadata->aspect_x == metadata->aspect_y || !metadata->aspect_x || !metadata->aspect_y)
        metadata->aspect_x = metadata->aspect_y = 0;
    return settle_colors(header, arena, error);
}

// Only now, because a profile that is derived must be one for the palette's colours.
static bool settle_indices(ip_header *header, const ip_codec *codec, ip_error *error) {
    if (!header->metadata.palette)
        return !header->storage.has_palette ||
               ip_fail_input(error, "--palette indices cannot read a %s's; it takes PNG, GIF, TIFF and BMP",
                             codec->title);
    header->shape.channels = 1;
    header->storage.has_palette = false;
    if (ip_profile_channels(header->metadata.icc) != 3) // one for gray would be applied to the indices
        header->metadata.icc = (ip_bytes){0};
    return true;
}

bool ip_read_header(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                    ip_error *error) {
    *header = (ip_header){0};
    return ip_recognise(file, options->named_format, &header->format, error) &&
           ip_fill_header(file, options, arena, header, error);
}

bool ip_fill_header(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                    ip_error *error) {
    const ip_codec *codec = ip_codec_of(header->format);
    if (!codec->read_header)
        return ip_fail_input(error, "reading %s " IP_MISSING_LIBRARY, codec->title, codec->reading_library);
    return codec->read_header(file, options, arena, header, error) && finish_metadata(header, arena, error) &&
           (!options->palette_indices || settle_indices(header, codec, error));
}

static void copy_plain_rows(ip_bytes file, ip_plain_rows rows, const ip_image *image) {
    ip_image stored = {(uint8_t *)file.data + rows.offset, (size_t)ip_row_bytes(image->shape), image->shape, 0};
    if (rows.big_endian)
        ip_swap_image(&stored, image);
    else
        ip_image_copy(&stored, image);
}

bool ip_decode(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header, ip_image *image,
               ip_error *error) {
    if (header->plain_rows.offset) {
        copy_plain_rows(file, header->plain_rows, image);
        return true;
    }
    const ip_page *page = header->page;
    if (page && page->all->player)
        return ip_player_show(page->all->player, page->number, options, arena, image, error);
    return ip_codec_of(header->format)->decode(file, options, arena, header, image, error) ||
           (page && ip_blame_page(page->number, error));
}

bool ip_append_trailer(ip_encoded *file, ip_bytes trailer, ip_arena *arena, ip_error *error) {
    if (!trailer.size)
        return true;
    uint8_t *tail = ip_arena_take(arena, file->tail.size + trailer.size);
    if (!tail)
        return ip_fail_memory(error);
    ip_put_bytes(ip_put_bytes(tail, file->tail), trailer);
    file->tail = (ip_bytes){tail, file->tail.size + trailer.size};
    return true;
}

bool ip_repack(const ip_original *original, const ip_metadata *metadata, const ip_encode_options *options,
               ip_arena *arena, ip_encoded *file, ip_error *error) {
    ip_repacker *repack = ip_codec_of(original->header->format)->repack;
    *file = (ip_encoded){0};
    const ip_page *page = original->header->page;
    return !repack || (page && page->all->player) ||
           (repack(original, metadata, options, arena, file, error) &&
            (!ip_encoded_size(file) || ip_append_trailer(file, metadata->trailer, arena, error)));
}

static bool check_depth(ip_shape shape, const ip_codec *codec, ip_error *error) {
    return shape.sample != IP_U16 || codec->holds_16_bits ||
           ip_fail_input(error,
                         "%s cannot hold 16-bit samples; end the pipeline with depth:8, or write png, tiff, pnm or npy",
                         codec->title);
}

bool ip_encode(const ip_image *image, const ip_metadata *metadata, const ip_encode_options *options, ip_arena *arena,
               ip_encoded *file, ip_error *error) {
    *file = (ip_encoded){0};
    return ip_format_check_writable(options->format, error) &&
           check_depth(image->shape, ip_codec_of(options->format), error) &&
           ip_codec_of(options->format)->encode(image, metadata, options, arena, file, error) &&
           ip_append_trailer(file, metadata->trailer, arena, error);
}
