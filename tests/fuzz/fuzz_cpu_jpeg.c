// imgpipe's own CPU decoder for JPEG: what it takes, libjpeg-turbo takes too, with the same pixels.
#include "fuzz/fuzz.h"

#include "codec/jpeg/decode/decoder.h"

#include <string.h>

static void compare_decoders(ip_bytes file, ip_arena *arena) {
    ip_decode_options options = {.max_pixels = 1 << 18, .isa = IP_ISA_BASELINE};
    ip_header header;
    ip_error error;
    if (!ip_read_header(file, &options, arena, &header, &error) || header.format != IP_FORMAT_JPEG)
        return;
    ip_shape shape = header.shape;
    ip_isa isa = file.size % 2 ? ip_isa_detect() : ip_min(ip_isa_detect(), IP_ISA_V3);
    ip_jpeg_decoder *decoder =
        ip_jpeg_decoder_open(file, shape, (ip_rect){0, 0, shape.width, shape.height}, isa, arena);
    if (!decoder)
        return;
    ip_image actual, expected;
    require(ip_image_allocate(&actual, shape, arena, &error) && ip_image_allocate(&expected, shape, arena, &error));
    ip_jpeg_decoder_read(decoder, &actual, 0, shape.height);
    if (!ip_jpeg_decoder_finish(decoder))
        return;
    require(ip_decode(file, &options, arena, &header, &expected, &error) && !(header.notes & IP_NOTE_NO_END_MARKER));
    for (int y = 0; y < shape.height; y++)
        require(memcmp(ip_row(&actual, y), ip_row(&expected, y), (size_t)ip_row_bytes(shape)) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ip_arena arena = {0};
    compare_decoders((ip_bytes){data, size}, &arena);
    ip_arena_free(&arena);
    return 0;
}
