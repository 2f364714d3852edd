// The GPU's PNG decoder.
#include "fuzz/gpu_decoding.h"
#include "fuzz/png_input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ip_arena arena = {0};
    ip_bytes file;
    ip_header header;
    if (read_png_input(data, size, &arena, &file, &header))
        fuzz_gpu_decoding(&ip_gpu_png_decoder, file, &arena);
    ip_arena_free(&arena);
    return 0;
}
