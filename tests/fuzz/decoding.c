#include "fuzz/fuzz.h"

#include "codec/formats.h"

static bool decode_onto(int filler, ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_image *image) {
    ip_header header;
    ip_error error = {0};
    bool decoded =
        ip_read_header(file, options, arena, &header, &error) && ip_image_allocate(image, header.shape, arena, &error);
    if (decoded) {
        memset(image->pixels, filler, ip_image_bytes(image->shape));
        decoded = ip_decode(file, options, arena, &header, image, &error);
    }
    if (!decoded) {
        require(error.kind != IP_ERROR_NONE && error.message[0]);
        return false;
    }
    require(ip_same_shape(header.shape, image->shape));
    require(header.metadata.orientation >= 1 && header.metadata.orientation <= 8);
    ip_metadata carried;
    ip_image dot = ip_image_at(ip_arena_take_zeroed(arena, IP_ROW_ALIGNMENT), (ip_shape){1, 1, 3});
    ip_changes changes = {.turned_upright = true, .swapped_axes = filler, .profile = header.metadata.icc};
    ip_destination destination = {header.format, filler ? IP_METADATA_PUBLIC : IP_METADATA_ALL, dot.shape, changes,
                                  filler};
    require(ip_metadata_for_output(&header.metadata, &destination, arena, &carried, &header.notes, &error));
    ip_encoded written;
    ip_encode(&dot, &carried, &(ip_encode_options){.format = header.format, .quality = 1}, arena, &written, &error);
    ip_shape turned = {header.shape.height, header.shape.width, header.shape.channels, header.shape.sample};
    ip_original original = {file, &header, ip_geometry_unmoved(), header.shape};
    if (filler && header.format == IP_FORMAT_JPEG)
        original = (ip_original){file, &header, {0, 1, 0, 1, 0, 0}, turned};
    ip_repack(&original, &carried, &(ip_encode_options){.format = header.format, .optimize = true}, arena, &written,
              &error);
    ip_arena_copy(arena, header.metadata.icc.data, header.metadata.icc.size); // shows a range that leaves the file
    return true;
}

void fuzz_decoding(ip_bytes file, ip_format format) {
    ip_decode_options options = {
        .max_pixels = 1 << 14, .named_format = format, .thorough = true, .keep_depth = file.size % 2};
    ip_format found = IP_FORMAT_NONE;
    ip_error error;
    if (!ip_recognise(file, format, &found, &error) || found != format)
        return;
    ip_arena arena = {0};
    ip_image first;
    ip_image second;
    if (decode_onto(0, file, &options, &arena, &first)) {
        require(decode_onto(UINT8_MAX, file, &options, &arena, &second));
        for (int y = 0; y < first.shape.height; y++)
            require(memcmp(ip_row(&first, y), ip_row(&second, y), (size_t)ip_row_bytes(first.shape)) == 0);
    }
    ip_arena_free(&arena);
}
