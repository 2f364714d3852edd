// The PNM reader.
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_decoding((ip_bytes){data, size}, IP_FORMAT_PNM);
    return 0;
}
