// EXIF as it is read, rewritten for an output, taken from a TIFF and put into one.
#include "fuzz/fuzz.h"

#include "codec/metadata/exif.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ip_bytes block = {data, size};
    ip_exif_summary summary = ip_exif_summarise(block);
    require(summary.orientation >= 1 && summary.orientation <= 8);

    ip_arena arena = {0};
    ip_error error;
    ip_image dot = ip_image_at(ip_arena_take_zeroed(&arena, IP_ROW_ALIGNMENT), (ip_shape){1, 1, 3});
    ip_metadata input = {.exif = block, .xmp = block, .orientation = summary.orientation};
    ip_metadata output;
    require(ip_metadata_for_output(&input, IP_METADATA_ALL, true, dot.shape, &arena, &output, &error));
    require(ip_exif_summarise(output.exif).orientation == 1);

    ip_encoded file;
    require(ip_encode(&dot, &output, &(ip_encode_options){.format = IP_FORMAT_TIFF}, &arena, &file, &error));
    require(ip_exif_summarise(file.head).readable);

    ip_bytes extracted;
    if (ip_exif_from_tiff(block, &arena, &extracted, &error) && extracted.size)
        require(ip_exif_summarise(extracted).readable);
    ip_arena_free(&arena);
    return 0;
}
