#include "codec/png/png.h"

#include "codec/png/decode/decoder.h"
#include "codec/png/encode/encoder.h"
#include "codec/png/libpng.h"
#include "codec/samples.h"

bool ip_png_decode(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header, ip_image *image,
                   ip_error *error) {
    if (ip_png_decode_fast(file, options->isa, arena, image))
        return true;
    if (!ip_libpng_decode(file, arena, image, error))
        return false;
    header->shape.channels = image->shape.channels;
    return true;
}

bool ip_png_encode(const ip_image *image, const ip_metadata *metadata, const ip_encode_options *options,
                   ip_arena *arena, ip_encoded *file, ip_error *error) {
    ip_image big_endian; // as all three encoders take it
    if (image->shape.sample == IP_U16) {
        if (!ip_image_allocate(&big_endian, image->shape, arena, error))
            return false;
        ip_swap_image(image, &big_endian);
        image = &big_endian;
    }
    if (options->optimize)
        return ip_png_encode_optimized(image, metadata, arena, file, error);
    bool encoded = options->png_level == IP_PNG_FAST
                       ? ip_png_encode_fast(image, options, arena, &file->body, error)
                       : ip_libpng_encode(image, options->png_level, arena, &file->body, error);
    return encoded && ip_png_frame(image->shape, metadata, arena, file, error);
}
