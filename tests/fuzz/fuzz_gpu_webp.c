// The GPU's decoder of lossy WebP.
#include "fuzz/gpu_decoding.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ip_arena arena = {0};
    fuzz_gpu_decoding(&ip_gpu_webp_decoder, (ip_bytes){data, size}, &arena);
    ip_arena_free(&arena);
    return 0;
}
