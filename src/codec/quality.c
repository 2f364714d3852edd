// How an encoder's settings compare with those that made a file.
#include "codec/jpeg/head.h"

#include <math.h>

static int jpeg_quantiser_sum(int quality) {
    uint8_t divisors[64];
    ip_jpeg_quantisers(false, quality, divisors);
    int sum = 0;
    for (size_t i = 0; i < sizeof divisors; i++)
        sum += divisors[i];
    return sum;
}

// What libwebp aims at. It moves each part of a picture away from that.
static double webp_quantiser(int quality) {
    double share = quality / 100.;
    return 127 * (1 - cbrt(share < 0.75 ? share * 2 / 3 : 2 * share - 1));
}

// The margins are for other encoders' tables, and for libwebp's adapting.
bool ip_quantises_more(const ip_storage *original, const ip_encode_options *options) {
    if (options->format == IP_FORMAT_JPEG)
        return jpeg_quantiser_sum(options->quality) > 1.05 * original->quantiser_sum;
    return options->format == IP_FORMAT_WEBP && !options->lossless &&
           webp_quantiser(options->quality) > 1.5 * original->webp_quantiser;
}

bool ip_subsamples_more(const ip_storage *original, ip_shape shape, const ip_encode_options *options) {
    int pixels = ip_jpeg_luma_columns(shape, options->subsampling) * ip_jpeg_luma_rows(shape, options->subsampling);
    return options->format == IP_FORMAT_JPEG && original->pixels_per_chroma > 0 && pixels > original->pixels_per_chroma;
}
