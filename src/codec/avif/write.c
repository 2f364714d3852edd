// AVIF through libavif. libheif, which reads it, comes with GPL code in Debian and offers less control over AV1.
#include "codec/formats.h"

#ifdef IP_WITH_AVIF
#include "codec/loaded.h"

#include <avif/avif.h>

// clang-format off
#define FUNCTIONS(X) \
    X(avifVersion) X(avifResultToString) X(avifRWDataFree) X(avifImageCreate) X(avifImageDestroy) \
    X(avifImageSetProfileICC) X(avifImageSetMetadataExif) X(avifImageSetMetadataXMP) X(avifRGBImageSetDefaults) \
    X(avifImageRGBToYUV) X(avifEncoderCreate) X(avifEncoderWrite) X(avifEncoderDestroy)
// clang-format on

enum {
    SPEED = 7,
    // What libavif reads by default, and with it most programs.
    LONGEST_SIDE = 32768,
    MOST_PIXELS = 16384 * 16384,
};

typedef struct writer {
    struct {
        FUNCTIONS(IP_FUNCTION_POINTER)
    } library;
    avifImage *picture;
    avifEncoder *encoder;
    avifRWData output;
} writer;

static bool check(const writer *self, avifResult result, ip_error *error) {
    if (result == AVIF_RESULT_OUT_OF_MEMORY)
        return ip_fail_memory(error);
    return result == AVIF_RESULT_OK ||
           ip_fail_input(error, "libavif %s cannot write the image: %s", self->library.avifVersion(),
                         *self->encoder->diag.error ? self->encoder->diag.error
                                                    : self->library.avifResultToString(result));
}

static avifPixelFormat planes_for(ip_shape shape, const ip_encode_options *options) {
    static const avifPixelFormat SUBSAMPLED[] = {[IP_SUBSAMPLING_420] = AVIF_PIXEL_FORMAT_YUV420,
                                                 [IP_SUBSAMPLING_422] = AVIF_PIXEL_FORMAT_YUV422,
                                                 [IP_SUBSAMPLING_444] = AVIF_PIXEL_FORMAT_YUV444};
    return shape.channels < 3 ? AVIF_PIXEL_FORMAT_YUV400
                              : SUBSAMPLED[options->lossless ? IP_SUBSAMPLING_444 : options->subsampling];
}

// The setters return nothing before version 1, so the sizes tell whether they had memory.
static bool describe(const writer *self, const ip_metadata *metadata, bool as_rgb, ip_error *error) {
    avifImage *picture = self->picture;
    ip_bytes icc = metadata->hdr_curve ? (ip_bytes){0} : metadata->icc;
    picture->yuvRange = AVIF_RANGE_FULL;
    picture->matrixCoefficients = as_rgb ? AVIF_MATRIX_COEFFICIENTS_IDENTITY : AVIF_MATRIX_COEFFICIENTS_BT601;
    if (!icc.size) {
        picture->colorPrimaries = metadata->hdr_curve ? metadata->hdr_primaries : AVIF_COLOR_PRIMARIES_BT709;
        picture->transferCharacteristics =
            metadata->hdr_curve ? metadata->hdr_curve : AVIF_TRANSFER_CHARACTERISTICS_SRGB;
    }
    self->library.avifImageSetProfileICC(picture, icc.data, icc.size);
    self->library.avifImageSetMetadataXMP(picture, metadata->xmp.data, metadata->xmp.size);
    if (metadata->exif.size) // this also states its orientation in the boxes that readers go by
        self->library.avifImageSetMetadataExif(picture, metadata->exif.data, metadata->exif.size);
    return (picture->icc.size == icc.size && picture->xmp.size == metadata->xmp.size &&
            picture->exif.size == metadata->exif.size) ||
           ip_fail_memory(error);
}

static uint8_t *plane_of(const ip_image *image, int channel, ip_arena *arena) {
    ip_shape shape = image->shape;
    uint8_t *plane = ip_arena_take(arena, (size_t)shape.width * (size_t)shape.height), *at = plane;
    for (int y = 0; plane && y < shape.height; y++)
        for (int x = 0; x < shape.width; x++)
            *at++ = ip_row(image, y)[x * shape.channels + channel];
    return plane;
}

static bool take_gray(avifImage *picture, const ip_image *image, ip_arena *arena, ip_error *error) {
    picture->yuvPlanes[AVIF_CHAN_Y] = plane_of(image, 0, arena);
    picture->yuvRowBytes[AVIF_CHAN_Y] = picture->width;
    if (ip_has_alpha(image->shape.channels)) {
        picture->alphaPlane = plane_of(image, 1, arena);
        picture->alphaRowBytes = picture->width;
    }
    return (picture->yuvPlanes[AVIF_CHAN_Y] && (picture->alphaPlane || !picture->alphaRowBytes)) ||
           ip_fail_memory(error);
}

static bool take_colors(const writer *self, const ip_image *image, ip_error *error) {
    avifRGBImage colors;
    self->library.avifRGBImageSetDefaults(&colors, self->picture);
    colors.format = ip_has_alpha(image->shape.channels) ? AVIF_RGB_FORMAT_RGBA : AVIF_RGB_FORMAT_RGB;
    colors.pixels = image->pixels;
    colors.rowBytes = (uint32_t)image->stride;
    colors.avoidLibYUV = AVIF_TRUE; // which rounds differently from one instruction set to the next
    return check(self, self->library.avifImageRGBToYUV(self->picture, &colors), error);
}

// Quality has avifenc's scale. Alpha is never lossy, as in WebP.
static void configure(avifEncoder *encoder, const ip_encode_options *options) {
    int quality = options->lossless ? 100 : options->quality;
    encoder->speed = SPEED;
    encoder->maxThreads = 1; // libaom's bytes differ with more
#if AVIF_VERSION_MAJOR >= 1
    encoder->quality = quality;
    encoder->qualityAlpha = AVIF_QUALITY_LOSSLESS;
#else
    encoder->minQuantizer = encoder->maxQuantizer = ((100 - quality) * AVIF_QUANTIZER_WORST_QUALITY + 50) / 100;
    encoder->minQuantizerAlpha = encoder->maxQuantizerAlpha = AVIF_QUANTIZER_LOSSLESS;
#endif
}

static bool write_picture(writer *self, const ip_image *image, const ip_metadata *metadata,
                          const ip_encode_options *options, ip_arena *arena, ip_error *error) {
    bool is_gray = image->shape.channels < 3;
    configure(self->encoder, options);
    return describe(self, metadata, options->lossless && !is_gray, error) &&
           (is_gray ? take_gray(self->picture, image, arena, error) : take_colors(self, image, error)) &&
           check(self, self->library.avifEncoderWrite(self->encoder, self->picture, &self->output), error);
}

bool ip_avif_encode(const ip_image *image, const ip_metadata *metadata, const ip_encode_options *options,
                    ip_arena *arena, ip_encoded *file, ip_error *error) {
    ip_shape shape = image->shape;
    if (ip_max(shape.width, shape.height) > LONGEST_SIDE || (int64_t)shape.width * shape.height > MOST_PIXELS)
        return ip_fail_input(error,
                             "%dx%d is over AVIF's limit of %d pixels a side and %d in all; PNG and TIFF hold it",
                             shape.width, shape.height, LONGEST_SIDE, MOST_PIXELS);
    writer self = {0};
    if (!ip_load_functions(ip_avif_soname, FUNCTIONS(IP_FUNCTION_NAME), &self.library, error))
        return false;
    self.picture =
        self.library.avifImageCreate((uint32_t)shape.width, (uint32_t)shape.height, 8, planes_for(shape, options));
    self.encoder = self.library.avifEncoderCreate();
    bool written = self.picture && self.encoder ? write_picture(&self, image, metadata, options, arena, error)
                                                : ip_fail_memory(error);
    if (written)
        file->body = (ip_bytes){ip_arena_copy(arena, self.output.data, self.output.size), self.output.size};
    self.library.avifRWDataFree(&self.output);
    if (self.encoder)
        self.library.avifEncoderDestroy(self.encoder);
    if (self.picture)
        self.library.avifImageDestroy(self.picture);
    return written && (file->body.data || ip_fail_memory(error));
}
#endif
