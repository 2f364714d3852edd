// The checks in front of giflib and stb_image, and those libraries behind them.
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_decoding((ip_bytes){data, size}, IP_FORMAT_GIF);
    fuzz_decoding((ip_bytes){data, size}, IP_FORMAT_TGA);
    return 0;
}
