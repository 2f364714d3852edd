#include "fuzz/fuzz.h"

#include "codec/formats.h"
#include "codec/jpeg/write.h"
#include "codec/png/png.h"

static bool decode_onto(int filler, ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_image *image) {
    ip_header header;
    ip_error error = {0};
    bool decoded =
        ip_read_header(file, options, arena, &header, &error) && ip_image_allocate(image, header.shape, arena, &error);
    if (decoded) {
        memset(image->pixels, filler, ip_image_bytes(image->shape));
        decoded = ip_decode(file, options, arena, &header, image, &error);
    }
    if (!decoded) {
        require(error.kind != IP_ERROR_NONE && error.message[0]);
        return false;
    }
    require(ip_same_shape(header.shape, image->shape));
    require(header.metadata.orientation >= 1 && header.metadata.orientation <= 8);
    ip_metadata carried;
    require(ip_metadata_for_output(&header.metadata, IP_METADATA_ALL, true, header.shape, arena, &carried, &error));
    ip_encoded frame;
    if (header.format == IP_FORMAT_JPEG)
        ip_jpeg_write_metadata(header.shape, &carried, arena, &frame.head, &error);
    if (header.format == IP_FORMAT_PNG)
        ip_png_frame(header.shape, &carried, arena, &frame, &error);
    ip_arena_copy(arena, header.metadata.icc.data, header.metadata.icc.size); // shows a range that leaves the file
    return true;
}

void fuzz_decoding(ip_bytes file, ip_format format) {
    ip_decode_options options = {.max_pixels = 1 << 14, .named_format = format};
    ip_format found = IP_FORMAT_NONE;
    ip_error error;
    if (!ip_recognise(file, format, &found, &error) || found != format)
        return;
    ip_arena arena = {0};
    ip_image first;
    ip_image second;
    if (decode_onto(0, file, &options, &arena, &first)) {
        require(decode_onto(UINT8_MAX, file, &options, &arena, &second));
        for (int y = 0; y < first.shape.height; y++)
            require(memcmp(ip_row(&first, y), ip_row(&second, y), (size_t)ip_row_bytes(first.shape)) == 0);
    }
    ip_arena_free(&arena);
}
