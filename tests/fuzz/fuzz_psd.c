// The PSD reader.
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_decoding((ip_bytes){data, size}, IP_FORMAT_PSD);
    return 0;
}
