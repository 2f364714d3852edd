// The walk over HEIF's boxes and their restating and repacking, without libheif.
#include "fuzz/fuzz.h"

#include "codec/bytes.h"
#include "codec/heif/boxes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ip_bytes file = {data, size};
    ip_heif_boxes boxes = ip_heif_survey(file);
    ip_arena arena = {0};
    ip_error error;
    ip_header header = {.format = IP_FORMAT_AVIF, .metadata.icc = IP_LITERAL("profile")};
    ip_metadata kept = {.exif = size % 2 ? IP_LITERAL("II*") : (ip_bytes){0}};
    ip_encoded repacked;
    require(ip_repack(&(ip_original){file, &header, ip_geometry_unmoved()}, &kept, &(ip_encode_options){0}, &arena,
                      &repacked, &error));
    require(ip_encoded_size(&repacked) <= size);
    require(ip_heif_restate(&file, &boxes, &arena, &error));
    require(file.data == data || ip_heif_survey(file).end == file.size);
    ip_arena_free(&arena);
    return 0;
}
