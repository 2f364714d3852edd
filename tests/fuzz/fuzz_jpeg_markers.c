// The walk over a JPEG's segments, and the judging of what libjpeg then says.
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_decoding((ip_bytes){data, size}, IP_FORMAT_JPEG);
    return 0;
}
