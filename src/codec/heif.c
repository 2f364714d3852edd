// HEIC and AVIF through libheif, which also crops, turns and mirrors the picture as its boxes say.
#include "codec/formats.h"

#ifdef IP_WITH_HEIF
#include "codec/alpha.h"
#include "codec/loaded.h"
#include "codec/metadata/color.h"

#include <libheif/heif.h>

// clang-format off
#if LIBHEIF_HAVE_VERSION(1, 13, 0)
#define NEWER_FUNCTIONS(X) X(heif_init) X(heif_context_set_max_decoding_threads)
#else
#define NEWER_FUNCTIONS(X)
#endif
#define FUNCTIONS(X) NEWER_FUNCTIONS(X) \
    X(heif_context_alloc) X(heif_context_free) X(heif_context_read_from_memory_without_copy) \
    X(heif_context_get_number_of_top_level_images) X(heif_context_get_primary_image_handle) \
    X(heif_image_handle_release) X(heif_image_handle_get_width) X(heif_image_handle_get_height) \
    X(heif_image_handle_has_alpha_channel) X(heif_image_handle_is_premultiplied_alpha) \
    X(heif_image_handle_get_luma_bits_per_pixel) X(heif_image_handle_get_list_of_metadata_block_IDs) \
    X(heif_image_handle_get_metadata_size) X(heif_image_handle_get_metadata) \
    X(heif_image_handle_get_raw_color_profile_size) X(heif_image_handle_get_raw_color_profile) \
    X(heif_image_handle_get_nclx_color_profile) X(heif_nclx_color_profile_free) \
    X(heif_decode_image) X(heif_image_release) X(heif_image_get_width) X(heif_image_get_height) \
    X(heif_image_get_bits_per_pixel_range) X(heif_image_get_plane_readonly)
// clang-format on

typedef struct heif {
    struct {
        FUNCTIONS(IP_FUNCTION_POINTER)
    } library;
    const char *title;
    struct heif_context *context;
    struct heif_image_handle *handle;
    struct heif_image *decoded;
} heif;

static bool check(const heif *file, struct heif_error status, ip_error *error) {
    if (status.code == heif_error_Ok)
        return true;
    if (status.code == heif_error_Unsupported_feature || status.code == heif_error_Memory_allocation_error)
        return ip_fail_input(error, "libheif cannot read this %s: %s", file->title, status.message);
    return ip_fail_damaged(error, file->title, status.message);
}

// Walks the outermost boxes. A `moov` among them holds an animation.
static bool holds_all_boxes(ip_bytes rest, bool *is_animated) {
    enum { BOX_HEADER_SIZE = 8, TO_THE_END = 0, LARGE = 1 };
    bool has_data = false;
    while (rest.size >= BOX_HEADER_SIZE) {
        uint64_t size = ip_get_be32(rest.data);
        if (size == LARGE && rest.size >= BOX_HEADER_SIZE + 8)
            size = (uint64_t)ip_get_be32(rest.data + 8) << 32 | ip_get_be32(rest.data + 12);
        *is_animated |= ip_bytes_match(rest, 4, IP_LITERAL("moov"));
        bool is_data = ip_bytes_match(rest, 4, IP_LITERAL("mdat"));
        if (size == TO_THE_END)
            return true;
        if (size < BOX_HEADER_SIZE || size > rest.size) // phones append data that is no box
            return has_data && !is_data && !ip_bytes_match(rest, 4, IP_LITERAL("meta"));
        has_data |= is_data || ip_bytes_contain((ip_bytes){rest.data, size}, IP_LITERAL("idat"));
        rest = ip_bytes_from(rest, size);
    }
    return has_data;
}

static bool open_file(heif *file, ip_bytes bytes, ip_error *error) {
    if (!ip_load_functions(ip_heif_soname, FUNCTIONS(IP_FUNCTION_NAME), &file->library, error))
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

// A file may name its colour space by a number in place of a profile. One that is wider than sRGB gets a profile,
// unless its curve is for high dynamic range, which no profile describes.
static bool profile_from_numbers(const heif *file, ip_arena *arena, ip_bytes *profile, ip_error *error) {
    enum { REC_2020 = 9, DISPLAY_P3 = 12, PQ = 16, HLG = 18 };
    static const float REC_2020_POINTS[4][2] = {{0.708F, 0.292F}, {0.17F, 0.797F}, {0.131F, 0.046F}, {0.3127F, 0.329F}};
    static const float P3_POINTS[4][2] = {{0.68F, 0.32F}, {0.265F, 0.69F}, {0.15F, 0.06F}, {0.3127F, 0.329F}};
    struct heif_color_profile_nclx *numbers = NULL;
    if (file->library.heif_image_handle_get_nclx_color_profile(file->handle, &numbers).code != heif_error_Ok)
        return true;
    int primaries = (int)numbers->color_primaries;
    int curve = (int)numbers->transfer_characteristics;
    file->library.heif_nclx_color_profile_free(numbers);
    return (primaries != REC_2020 && primaries != DISPLAY_P3) || curve == PQ || curve == HLG ||
           ip_profile_for_primaries(primaries == REC_2020 ? REC_2020_POINTS : P3_POINTS, arena, profile, error);
}

static bool read_metadata(const heif *file, ip_arena *arena, ip_metadata *metadata, ip_error *error) {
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
        return profile_from_numbers(file, arena, &metadata->icc, error);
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
    bool wide = file->library.heif_image_handle_get_luma_bits_per_pixel(file->handle) > 8;
    header->decoder_bytes = COPIES_HELD * ip_image_bytes(header->shape) << wide;
    if (wide)
        header->notes |= IP_NOTE_REDUCED_DEPTH;
    if (file->library.heif_context_get_number_of_top_level_images(file->context) > 1)
        header->notes |= IP_NOTE_FIRST_FRAME;
    return true;
}

bool ip_heif_read_header(ip_bytes bytes, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                         ip_error *error) {
    heif file = {.title = ip_codec_of(header->format)->title};
    bool is_animated = false;
    if (!holds_all_boxes(bytes, &is_animated))
        return ip_fail_truncated(error, file.title, "before its last box does");
    header->notes = is_animated ? IP_NOTE_FIRST_FRAME : 0;
    bool read = open_file(&file, bytes, error) && describe(&file, options, header, error) &&
                read_metadata(&file, arena, &header->metadata, error);
    close_file(&file);
    return read;
}

static bool decode(heif *file, bool wide, const ip_image *image, ip_error *error) {
    static const enum heif_chroma LAYOUTS[2][2] = {
        {heif_chroma_interleaved_RGB, heif_chroma_interleaved_RGBA},
        {heif_chroma_interleaved_RRGGBB_BE, heif_chroma_interleaved_RRGGBBAA_BE}};
    ip_shape shape = image->shape;
    bool has_alpha = ip_has_alpha(shape.channels);
    if (!check(file,
               file->library.heif_decode_image(file->handle, &file->decoded, heif_colorspace_RGB,
                                               LAYOUTS[wide][has_alpha], NULL),
               error))
        return false;
    int stride = 0;
    const uint8_t *source =
        file->library.heif_image_get_plane_readonly(file->decoded, heif_channel_interleaved, &stride);
    int bits = file->library.heif_image_get_bits_per_pixel_range(file->decoded, heif_channel_interleaved);
    if (!source || (wide && (bits <= 8 || bits > 16)) || stride < ip_row_bytes(shape) << wide ||
        file->library.heif_image_get_width(file->decoded, heif_channel_interleaved) != shape.width ||
        file->library.heif_image_get_height(file->decoded, heif_channel_interleaved) != shape.height)
        return ip_fail_damaged(error, file->title, "its picture is not the one that its boxes describe");

    for (int y = 0; y < shape.height; y++, source += stride) {
        uint8_t *row = ip_row(image, y);
        if (!wide)
            memcpy(row, source, (size_t)ip_row_bytes(shape));
        for (size_t i = 0; wide && i < (size_t)ip_row_bytes(shape); i++)
            row[i] = ip_scale_to_byte(ip_get_be16(source + 2 * i), (1U << bits) - 1);
    }
    if (has_alpha && file->library.heif_image_handle_is_premultiplied_alpha(file->handle))
        ip_unpremultiply(image);
    return true;
}

bool ip_heif_decode(ip_bytes bytes, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                    ip_image *image, ip_error *error) {
    (void)options, (void)arena;
    heif file = {.title = ip_codec_of(header->format)->title};
    bool decoded = open_file(&file, bytes, error) && decode(&file, header->notes & IP_NOTE_REDUCED_DEPTH, image, error);
    close_file(&file);
    return decoded;
}
#endif
