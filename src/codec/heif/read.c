// HEIC and AVIF through libheif, which also crops, turns and mirrors the picture as its boxes say.
#include "codec/formats.h"

#ifdef IP_WITH_HEIF
#include "codec/alpha.h"
#include "codec/heif/boxes.h"
#include "codec/loaded.h"
#include "codec/metadata/color_space.h"

#include <libheif/heif.h>

// clang-format off
#if LIBHEIF_HAVE_VERSION(1, 13, 0)
#define NEWER_FUNCTIONS(X) X(heif_init) X(heif_context_set_max_decoding_threads)
#else
#define NEWER_FUNCTIONS(X)
#endif
#define FUNCTIONS(X) NEWER_FUNCTIONS(X) \
    X(heif_get_version) X(heif_have_decoder_for_format) \
    X(heif_context_alloc) X(heif_context_free) X(heif_context_read_from_memory_without_copy) \
    X(heif_context_get_number_of_top_level_images) X(heif_context_get_primary_image_handle) \
    X(heif_image_handle_release) X(heif_image_handle_get_width) X(heif_image_handle_get_height) \
    X(heif_image_handle_has_alpha_channel) X(heif_image_handle_is_premultiplied_alpha) \
    X(heif_image_handle_get_luma_bits_per_pixel) X(heif_image_handle_get_list_of_metadata_block_IDs) \
    X(heif_image_handle_get_metadata_size) X(heif_image_handle_get_metadata) \
    X(heif_image_handle_get_raw_color_profile_size) X(heif_image_handle_get_raw_color_profile) \
    X(heif_image_handle_get_nclx_color_profile) X(heif_image_get_nclx_color_profile) X(heif_nclx_color_profile_free) \
    X(heif_decode_image) X(heif_image_release) X(heif_image_get_width) X(heif_image_get_height) \
    X(heif_image_get_bits_per_pixel_range) X(heif_image_get_plane_readonly)
// clang-format on

typedef struct heif {
    struct {
        FUNCTIONS(IP_FUNCTION_POINTER)
    } library;
    ip_format format;
    ip_heif_boxes boxes;
    bool is_decoding;
    struct heif_context *context;
    struct heif_image_handle *handle;
    struct heif_image *decoded;
} heif;

static bool check(const heif *file, struct heif_error status, ip_error *error) {
    if (status.code == heif_error_Ok)
        return true;
    const char *title = ip_codec_of(file->format)->title, *version = file->library.heif_get_version();
    bool is_avif = file->format == IP_FORMAT_AVIF;
    if (file->boxes.is_compact)
        return ip_fail_input(error, "this %s is in the compact form of one 'mini' box, which libheif %s does not read",
                             title, version);
    if (file->is_decoding &&
        !file->library.heif_have_decoder_for_format(is_avif ? heif_compression_AV1 : heif_compression_HEVC))
        return ip_fail_input(error, "libheif %s has no decoder for %s; install its plug-in, such as libheif-plugin-%s",
                             version, title, is_avif ? "dav1d" : "libde265");
    if (status.code != heif_error_Invalid_input && status.code != heif_error_Decoder_plugin_error)
        return ip_fail_input(error, "libheif %s cannot read this %s: %s", version, title, status.message);
    return ip_fail_input(error, "%s is damaged, or too new for libheif %s: %s", title, version, status.message);
}

static bool open_file(heif *file, ip_bytes bytes, ip_arena *arena, ip_error *error) {
    file->boxes = ip_heif_survey(bytes);
    if (!file->boxes.is_whole)
        return ip_fail_truncated(error, ip_codec_of(file->format)->title, "before its last box does");
    if (!ip_heif_restate(&bytes, &file->boxes, arena, error) ||
        !ip_load_functions(ip_heif_soname, FUNCTIONS(IP_FUNCTION_NAME), &file->library, error))
        return false;
    file->context = file->library.heif_context_alloc();
    if (!file->context)
        return ip_fail_memory(error);
#if LIBHEIF_HAVE_VERSION(1, 13, 0)
    file->library.heif_init(NULL); // finds the decoder plug-ins once, and keeps them
    file->library.heif_context_set_max_decoding_threads(file->context, 0);
#endif
    return check(file,
                 file->library.heif_context_read_from_memory_without_copy(file->context, bytes.data, bytes.size, NULL),
                 error) &&
           check(file, file->library.heif_context_get_primary_image_handle(file->context, &file->handle), error);
}

static void close_file(heif *file) {
    if (file->decoded)
        file->library.heif_image_release(file->decoded);
    if (file->handle)
        file->library.heif_image_handle_release(file->handle);
    if (file->context)
        file->library.heif_context_free(file->context);
}

static bool read_block(const heif *file, const char *type, ip_arena *arena, ip_bytes *block, ip_error *error) {
    heif_item_id id = 0;
    if (file->library.heif_image_handle_get_list_of_metadata_block_IDs(file->handle, type, &id, 1) < 1)
        return true;
    size_t size = file->library.heif_image_handle_get_metadata_size(file->handle, id);
    uint8_t *data = ip_arena_take(arena, size);
    *block = (ip_bytes){data, size};
    return data ? check(file, file->library.heif_image_handle_get_metadata(file->handle, id, data), error)
                : ip_fail_memory(error);
}

// A file may name its colour space by numbers in place of a profile.
static bool read_coded_colors(const heif *file, ip_arena *arena, ip_header *header, ip_error *error) {
    struct heif_color_profile_nclx *numbers = NULL;
    if (file->library.heif_image_handle_get_nclx_color_profile(file->handle, &numbers).code != heif_error_Ok)
        return true;
    ip_color_space space;
    ip_color_space_coded(&space, (int)numbers->color_primaries, (int)numbers->transfer_characteristics);
    file->library.heif_nclx_color_profile_free(numbers);
    return ip_header_set_colors(header, &space, arena, error);
}

static bool read_metadata(const heif *file, ip_arena *arena, ip_header *header, ip_error *error) {
    ip_metadata *metadata = &header->metadata;
    if (!read_block(file, "Exif", arena, &metadata->exif, error) ||
        !read_block(file, "mime", arena, &metadata->xmp, error))
        return false;
    if (metadata->exif.size >= 4) // the offset of the TIFF header comes first
        metadata->exif =
            ip_bytes_from(metadata->exif, 4 + ip_min_size(ip_get_be32(metadata->exif.data), metadata->exif.size - 4));
    if (!ip_bytes_contain(metadata->xmp, IP_LITERAL("xmp")))
        metadata->xmp = (ip_bytes){0};
    size_t size = file->library.heif_image_handle_get_raw_color_profile_size(file->handle);
    if (size == 0)
        return read_coded_colors(file, arena, header, error);
    uint8_t *profile = ip_arena_take(arena, size);
    metadata->icc = (ip_bytes){profile, size};
    return profile ? check(file, file->library.heif_image_handle_get_raw_color_profile(file->handle, profile), error)
                   : ip_fail_memory(error);
}

static bool describe(const heif *file, const ip_decode_options *options, ip_header *header, ip_error *error) {
    enum { COPIES_HELD = 3 }; // the codec's planes, libheif's, and its RGB
    if (!ip_header_set_shape(header, file->library.heif_image_handle_get_width(file->handle),
                             file->library.heif_image_handle_get_height(file->handle),
                             file->library.heif_image_handle_has_alpha_channel(file->handle) ? 4 : 3, options, error))
        return false;
    int bits = ip_clamp(file->library.heif_image_handle_get_luma_bits_per_pixel(file->handle), 8, 16);
    header->decoder_bytes = COPIES_HELD * ip_image_bytes(header->shape) << (bits > 8);
    header->storage.is_lossy = !file->boxes.is_rgb;
    header->storage.pixels_per_chroma = file->boxes.pixels_per_chroma;
    header->notes = file->boxes.notes;
    ip_header_set_depth(header, (1U << bits) - 1, options->keep_depth);
    if (file->library.heif_context_get_number_of_top_level_images(file->context) > 1)
        header->notes |= IP_NOTE_FIRST_FRAME;
    else if (file->boxes.has_alpha && !ip_has_alpha(header->shape.channels))
        return ip_fail_input(
            error, "libheif %s would leave out this %s's alpha, as early versions do with one of another size",
            file->library.heif_get_version(), ip_codec_of(file->format)->title);
    return true;
}

bool ip_heif_read_header(ip_bytes bytes, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                         ip_error *error) {
    heif file = {.format = header->format};
    bool read = open_file(&file, bytes, arena, error) && describe(&file, options, header, error) &&
                read_metadata(&file, arena, header, error);
    close_file(&file);
    ip_metadata *metadata = &header->metadata;
    if (read && header->format == IP_FORMAT_AVIF &&
        (file.boxes.has_other_data || ip_heif_has_other_blocks(bytes, !!metadata->exif.size + !!metadata->xmp.size)))
        metadata->uncarried = "descriptions or data beside EXIF and XMP";
    return read;
}

typedef struct plane {
    const uint8_t *rows;
    int stride, bits;
} plane;

static bool find_plane(const heif *file, enum heif_channel channel, ip_shape shape, plane *found, ip_error *error) {
    *found = (plane){.bits = file->library.heif_image_get_bits_per_pixel_range(file->decoded, channel)};
    found->rows = file->library.heif_image_get_plane_readonly(file->decoded, channel, &found->stride);
    int samples = channel == heif_channel_interleaved ? shape.width * shape.channels : shape.width;
    int least_bits = shape.sample == IP_U16 && channel != heif_channel_Alpha ? 9 : 8;
    return (found->rows && found->bits >= least_bits && found->bits <= 16 &&
            found->stride >= samples << (found->bits > 8) &&
            file->library.heif_image_get_width(file->decoded, channel) == shape.width &&
            file->library.heif_image_get_height(file->decoded, channel) == shape.height) ||
           ip_fail_damaged(error, ip_codec_of(file->format)->title,
                           "its picture is not the one that its boxes describe");
}

// A plane of one channel has the machine's byte order, which is little-endian wherever imgpipe runs.
static uint32_t sample_at(plane source, int y, size_t index) {
    const uint8_t *row = source.rows + (size_t)y * (size_t)source.stride;
    return source.bits > 8 ? ip_get_le16(row + 2 * index) : row[index];
}

static bool has_narrow_range(const heif *file) {
    struct heif_color_profile_nclx *numbers = NULL;
    if (file->library.heif_image_handle_get_nclx_color_profile(file->handle, &numbers).code != heif_error_Ok &&
        file->library.heif_image_get_nclx_color_profile(file->decoded, &numbers).code != heif_error_Ok)
        return false;
    bool is_narrow = !numbers->full_range_flag;
    file->library.heif_nclx_color_profile_free(numbers);
    return is_narrow;
}

// libheif widens the narrow range only where there is chroma, so gray becomes RGB here. `alpha` may have no rows.
static void spread_gray_row(plane luma, plane alpha, bool is_narrow, int y, int width, uint16_t *samples) {
    int maximum = (1 << luma.bits) - 1;
    int black = is_narrow ? 16 << (luma.bits - 8) : 0, range = is_narrow ? 219 << (luma.bits - 8) : maximum;
    for (size_t x = 0; x < (size_t)width; x++) {
        int64_t level = ip_clamp((int)sample_at(luma, y, x) - black, 0, range);
        samples[0] = samples[1] = samples[2] = (uint16_t)((level * maximum + range / 2) / range);
        samples += 3;
        if (alpha.rows)
            *samples++ = (uint16_t)(sample_at(alpha, y, x) * (uint32_t)maximum / ((1U << alpha.bits) - 1));
    }
}

static bool copy_rows(const heif *file, plane colors, plane alpha, const ip_image *image, ip_arena *arena,
                      ip_error *error) {
    ip_shape shape = image->shape;
    size_t count = (size_t)shape.width * (size_t)shape.channels;
    bool keeps_depth = shape.sample == IP_U16;
    uint32_t maximum = (1U << colors.bits) - 1;
    bool is_premultiplied =
        ip_has_alpha(shape.channels) && file->library.heif_image_handle_is_premultiplied_alpha(file->handle);
    bool is_gray = file->boxes.is_gray, is_narrow = is_gray && has_narrow_range(file);
    uint16_t *samples = ip_arena_take(arena, count * sizeof *samples);
    if (!samples)
        return ip_fail_memory(error);
    for (int y = 0; y < shape.height; y++) {
        uint8_t *row = ip_row(image, y);
        samples = keeps_depth ? ip_row_16(image, y) : samples;
        if (!is_gray && colors.bits == 8) {
            memcpy(row, colors.rows + (size_t)y * (size_t)colors.stride, count);
            continue;
        }
        if (is_gray)
            spread_gray_row(colors, alpha, is_narrow, y, shape.width, samples);
        for (size_t i = 0; !is_gray && i < count; i++)
            samples[i] = (uint16_t)sample_at(colors, y, i);
        if (keeps_depth) {
            if (ip_has_alpha(shape.channels))
                ip_settle_wide_alpha(samples, count, (size_t)shape.channels, maximum, is_premultiplied);
        } else if (is_premultiplied && colors.bits > 8)
            ip_unpremultiply_wide(samples, count, (size_t)shape.channels, maximum, row);
        else
            for (size_t i = 0; i < count; i++)
                row[i] = ip_scale_to_byte(samples[i], maximum);
    }
    if (is_premultiplied && colors.bits == 8)
        ip_unpremultiply(image);
    return true;
}

static bool decode(heif *file, bool wide, const ip_image *image, ip_arena *arena, ip_error *error) {
    static const enum heif_chroma LAYOUTS[2][2] = {
        {heif_chroma_interleaved_RGB, heif_chroma_interleaved_RGBA},
        {heif_chroma_interleaved_RRGGBB_LE, heif_chroma_interleaved_RRGGBBAA_LE}};
    bool has_alpha = ip_has_alpha(image->shape.channels), is_gray = file->boxes.is_gray;
    plane colors, alpha = {0};
    file->is_decoding = true;
    return check(file,
                 file->library.heif_decode_image(file->handle, &file->decoded,
                                                 is_gray ? heif_colorspace_monochrome : heif_colorspace_RGB,
                                                 is_gray ? heif_chroma_monochrome : LAYOUTS[wide][has_alpha], NULL),
                 error) &&
           find_plane(file, is_gray ? heif_channel_Y : heif_channel_interleaved, image->shape, &colors, error) &&
           (!is_gray || !has_alpha || find_plane(file, heif_channel_Alpha, image->shape, &alpha, error)) &&
           copy_rows(file, colors, alpha, image, arena, error);
}

bool ip_heif_decode(ip_bytes bytes, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                    ip_image *image, ip_error *error) {
    (void)options;
    heif file = {.format = header->format};
    bool decoded =
        open_file(&file, bytes, arena, error) &&
        decode(&file, header->metadata.maximum || (header->notes & IP_NOTE_REDUCED_DEPTH), image, arena, error);
    close_file(&file);
    return decoded;
}
#endif
