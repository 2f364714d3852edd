// PNG's chunks and metadata, and the fast reader: what it takes, libpng takes too, with the same pixels.
#include "fuzz/fuzz.h"

#include "codec/png/decode/decoder.h"
#include "codec/png/libpng.h"
#include "fuzz/png_input.h"

static void compare_readers(ip_bytes file, ip_shape shape, ip_arena *arena) {
    ip_error error;
    ip_image fast, expected;
    require(ip_image_allocate(&fast, shape, arena, &error) && ip_image_allocate(&expected, shape, arena, &error));
    ip_isa isa = (ip_isa)(file.size % (ip_isa_detect() + 1U));
    bool taken = ip_png_decode_fast(file, isa, arena, &fast), valid = ip_libpng_decode(file, arena, &expected, &error);
    require(!taken || (valid && ip_same_shape(shape, expected.shape)));
    for (int y = 0; taken && y < shape.height; y++)
        require(memcmp(ip_row(&fast, y), ip_row(&expected, y), (size_t)ip_row_bytes(shape)) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ip_arena arena = {0};
    ip_bytes file;
    ip_header header;
    if (read_png_input(data, size, &arena, &file, &header))
        compare_readers(file, header.shape, &arena);
    ip_arena_free(&arena);
    return 0;
}
