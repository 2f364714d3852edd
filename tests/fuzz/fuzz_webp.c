// WebP's chunks and the start of a lossy frame.
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_decoding((ip_bytes){data, size}, IP_FORMAT_WEBP);
    return 0;
}
