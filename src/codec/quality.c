// How an encoder's settings compare with those that made a file, and with each other.
#include "codec/jpeg/choose_coding.h"

#include <math.h>
#include <string.h>

static int sum_of_luma_steps(const ip_encode_options *options) {
    ip_jpeg_coding coding;
    ip_jpeg_choose_coding(1, options, &coding);
    int sum = 0;
    for (int k = 0; k < IP_JPEG_BLOCK_AREA; k++)
        sum += coding.steps[0][k];
    return sum;
}

// Perceptual tables count as the standard ones that they look like.
static bool jpeg_quantises_more(const ip_jpeg_source *original, const ip_encode_options *options) {
    ip_encode_options kept = {.format = IP_FORMAT_JPEG, .keep_quality = true, .source = *original}, given = *options;
    given.perceptual = false;
    return !original->tables[0] || sum_of_luma_steps(&given) > 1.05 * sum_of_luma_steps(&kept);
}

// What libwebp aims at. It moves each part of a picture away from that.
static double webp_quantiser(int quality) {
    double share = quality / 100.;
    return 127 * (1 - cbrt(share < 0.75 ? share * 2 / 3 : 2 * share - 1));
}

// The margins are for other encoders' tables, and for libwebp's adapting. An AVIF's quantiser is not read, and
// so counts as the finest.
bool ip_quantises_more(const ip_storage *original, const ip_encode_options *options) {
    if (options->format == IP_FORMAT_JPEG)
        return jpeg_quantises_more(&original->jpeg, options);
    if (options->format == IP_FORMAT_AVIF)
        return !options->lossless;
    return options->format == IP_FORMAT_WEBP && !options->lossless &&
           webp_quantiser(options->quality) > 1.5 * original->webp_quantiser;
}

bool ip_subsamples_more(const ip_storage *original, ip_shape shape, const ip_encode_options *options) {
    static const int PIXELS[] = {[IP_SUBSAMPLING_420] = 4, [IP_SUBSAMPLING_422] = 2, [IP_SUBSAMPLING_444] = 1};
    if (options->format == IP_FORMAT_AVIF && !options->lossless && shape.channels >= 3)
        return original->pixels_per_chroma && PIXELS[options->subsampling] > original->pixels_per_chroma;
    if (options->format != IP_FORMAT_JPEG || !original->jpeg.across)
        return false;
    ip_jpeg_coding coding;
    ip_jpeg_choose_coding(shape.channels, options, &coding);
    return coding.across * coding.down > original->jpeg.across * original->jpeg.down;
}

static bool same_steps(const uint8_t *a, const uint8_t *b) {
    return !a || !b ? a == b
                    : a[0] == b[0] && memcmp(a + 1, b + 1, (size_t)IP_JPEG_BLOCK_AREA << (a[0] >> 4 != 0)) == 0;
}

static bool same_sources(const ip_jpeg_source *a, const ip_jpeg_source *b) {
    return a->across == b->across && a->down == b->down && same_steps(a->tables[0], b->tables[0]) &&
           same_steps(a->tables[1], b->tables[1]) && same_steps(a->tables[2], b->tables[2]);
}

bool ip_encode_alike(const ip_encode_options *a, const ip_encode_options *b) {
    bool keeps = ip_keeps_source_tables(a);
    return a->format == b->format && a->quality == b->quality && a->subsampling == b->subsampling &&
           a->progressive == b->progressive && a->png_level == b->png_level && a->optimize == b->optimize &&
           a->perceptual == b->perceptual && keeps == ip_keeps_source_tables(b) &&
           (!keeps || (a->swapped_axes == b->swapped_axes && same_sources(&a->source, &b->source)));
}
