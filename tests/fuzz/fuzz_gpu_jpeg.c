// The GPU's JPEG decoder.
#include "fuzz/gpu_decoding.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ip_arena arena = {0};
    if (size >= 2 && data[0] == 0xff && data[1] == 0xd8)
        fuzz_gpu_decoding(&ip_gpu_jpeg_decoder, (ip_bytes){data, size}, &arena);
    ip_arena_free(&arena);
    return 0;
}
