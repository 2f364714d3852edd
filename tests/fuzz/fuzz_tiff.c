// The unpacking of what libtiff decompresses, and the copy of a TIFF's EXIF.
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_decoding((ip_bytes){data, size}, IP_FORMAT_TIFF);
    return 0;
}
