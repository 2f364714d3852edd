// EXIF as it is read, rewritten for an output, taken from a TIFF and put into one.
#include "fuzz/fuzz.h"

#include "codec/metadata/exif.h"
#include "codec/metadata/xmp.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ip_bytes block = {data, size};
    ip_exif_summary summary = ip_exif_summarise(block);
    require(summary.orientation >= 1 && summary.orientation <= 8);

    ip_arena arena = {0};
    ip_error error;
    ip_image dot = ip_image_at(ip_arena_take_zeroed(&arena, IP_ROW_ALIGNMENT), (ip_shape){1, 1, 3});
    ip_metadata input = {.exif = block, .xmp = block, .orientation = summary.orientation};
    ip_metadata output;
    ip_destination destination = {IP_FORMAT_TIFF, IP_METADATA_ALL, dot.shape, {true, true, true, true}};
    uint32_t notes = 0;
    require(ip_metadata_for_output(&input, &destination, &arena, &output, &notes, &error));
    require(ip_xmp_orientation(block) >= 1 && ip_xmp_orientation(block) <= 8);
    require(ip_exif_summarise(output.exif).orientation == 1);

    ip_encoded file;
    require(ip_encode(&dot, &output, &(ip_encode_options){.format = IP_FORMAT_TIFF}, &arena, &file, &error));
    require(ip_exif_summarise(file.head).readable);

    ip_directory first;
    ip_metadata extracted = {0};
    if (ip_directory_first_of_file(block, &first) && ip_exif_from_tiff(&first, &arena, &extracted, &error) &&
        extracted.exif.size)
        require(ip_exif_summarise(extracted.exif).readable);
    ip_arena_free(&arena);
    return 0;
}
