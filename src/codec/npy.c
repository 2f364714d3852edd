#include "codec/npy.h"

#include "codec/formats.h"
#include "codec/samples.h"

#include <inttypes.h>
#include <stdio.h>

static void write_header(ip_shape shape, const char *leading_axis, uint8_t *header) {
    static const char *const TYPES[] = {[IP_U8] = "|u1", [IP_F16] = "<f2", [IP_F32] = "<f4", [IP_U16] = "<u2"};
    ip_bytes magic = IP_LITERAL("\x93NUMPY\1\0");
    size_t text_size = IP_NPY_HEADER_SIZE - magic.size - 2;
    char *text = (char *)ip_put_le16(ip_put_bytes(header, magic), (uint32_t)text_size);

    // At most 55 fixed characters, 22 for the leading axis and 21 for the others.
    bool planar = shape.layout == IP_PLANAR;
    size_t length =
        (size_t)snprintf(text, text_size, "{'descr': '%s', 'fortran_order': False, 'shape': (%s%d, %d, %d), }",
                         TYPES[shape.sample], leading_axis, planar ? shape.channels : shape.height,
                         planar ? shape.height : shape.width, planar ? shape.width : shape.channels);
    memset(text + length, ' ', text_size - length);
    text[text_size - 1] = '\n';
}

void ip_npy_write_stack_header(ip_shape shape, uint64_t count, uint8_t header[IP_NPY_HEADER_SIZE]) {
    char leading_axis[24];
    snprintf(leading_axis, sizeof leading_axis, "%" PRIu64 ", ", count);
    write_header(shape, leading_axis, header);
}

bool ip_pack_rows(const ip_image *image, ip_arena *arena, ip_bytes *packed, ip_error *error) {
    size_t row_bytes = (size_t)ip_row_bytes(image->shape);
    int rows = ip_row_count(image->shape);
    *packed = (ip_bytes){image->pixels, row_bytes * (size_t)rows};
    if (image->stride == row_bytes)
        return true;
    uint8_t *copy = ip_arena_take(arena, packed->size);
    if (!copy)
        return ip_fail_memory(error);
    for (int y = 0; y < rows; y++)
        memcpy(copy + (size_t)y * row_bytes, ip_row(image, y), row_bytes);
    packed->data = copy;
    return true;
}

bool ip_pack_big_endian(const ip_image *image, ip_arena *arena, ip_bytes *packed, ip_error *error) {
    size_t size = ip_dense_bytes(image->shape);
    ip_image dense = {ip_arena_take(arena, size), (size_t)ip_row_bytes(image->shape), image->shape};
    if (!dense.pixels)
        return ip_fail_memory(error);
    ip_swap_image(image, &dense);
    *packed = (ip_bytes){dense.pixels, size};
    return true;
}

bool ip_samples_encode(const ip_image *image, const ip_metadata *metadata, const ip_encode_options *options,
                       ip_arena *arena, ip_encoded *file, ip_error *error) {
    (void)metadata, (void)options;
    return ip_pack_rows(image, arena, &file->body, error);
}

bool ip_npy_encode(const ip_image *image, const ip_metadata *metadata, const ip_encode_options *options,
                   ip_arena *arena, ip_encoded *file, ip_error *error) {
    uint8_t *header = ip_arena_take(arena, IP_NPY_HEADER_SIZE);
    if (!header)
        return ip_fail_memory(error);
    write_header(image->shape, "", header);
    file->head = (ip_bytes){header, IP_NPY_HEADER_SIZE};
    return ip_samples_encode(image, metadata, options, arena, file, error);
}
