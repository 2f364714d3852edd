// The walk over HEIF's boxes and their restating, without libheif.
#include "fuzz/fuzz.h"

#include "codec/heif/boxes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ip_bytes file = {data, size};
    ip_heif_boxes boxes = ip_heif_survey(file);
    ip_arena arena = {0};
    ip_error error;
    require(ip_heif_restate(&file, &boxes, &arena, &error));
    require(file.data == data || ip_heif_survey(file).end == file.size);
    ip_arena_free(&arena);
    return 0;
}
