// Encodes with imgpipe's own encoder, or else with libjpeg-turbo, behind the application segments that both devices
// share.
#include "codec/jpeg/head.h"

#include "codec/bytes.h"
#include "codec/jpeg/choose_coding.h"
#include "codec/jpeg/encode/encoder.h"
#include "codec/jpeg/libjpeg.h"
#include "codec/jpeg/perceptual/block.h"
#include "codec/jpeg/zigzag.h"

typedef struct writer {
    ip_libjpeg library; // first, so that a callback finds the rest through `err`
    struct jpeg_compress_struct jpeg;
    struct jpeg_destination_mgr destination;
    const ip_jpeg_coding *coding;
    uint8_t *buffer;
    size_t capacity;
} writer;

static void take_buffer(j_compress_ptr jpeg) {
    writer *state = (writer *)jpeg->err;
    state->buffer = ip_libjpeg_take((j_common_ptr)jpeg, state->capacity);
    jpeg->dest->next_output_byte = state->buffer;
    jpeg->dest->free_in_buffer = state->capacity;
}

static boolean grow_buffer(j_compress_ptr jpeg) {
    writer *state = (writer *)jpeg->err;
    ip_bytes written = {state->buffer, state->capacity};
    state->capacity *= 2;
    take_buffer(jpeg);
    jpeg->dest->next_output_byte = ip_put_bytes(state->buffer, written);
    jpeg->dest->free_in_buffer -= written.size;
    return TRUE;
}

static void do_nothing(j_compress_ptr jpeg) {
    (void)jpeg;
}

static void set_coding(struct jpeg_compress_struct *jpeg, const ip_jpeg_coding *coding) {
    enum { UNSCALED = 100 };
    for (int table = 0; table < coding->table_count; table++) {
        unsigned by_place[IP_JPEG_BLOCK_AREA];
        for (int k = 0; k < IP_JPEG_BLOCK_AREA; k++)
            by_place[IP_JPEG_ZIGZAG[k]] = coding->steps[table][k];
        jpeg_add_quant_table(jpeg, table, by_place, UNSCALED, FALSE);
    }
    for (int component = 0; component < jpeg->num_components; component++)
        jpeg->comp_info[component].quant_tbl_no = ip_min(component, coding->table_count - 1);
    jpeg->comp_info[0].h_samp_factor = coding->across;
    jpeg->comp_info[0].v_samp_factor = coding->down;
}

static void configure(struct jpeg_compress_struct *jpeg, ip_shape shape, const ip_jpeg_coding *coding,
                      const ip_encode_options *options) {
    jpeg->image_width = (JDIMENSION)shape.width;
    jpeg->image_height = (JDIMENSION)shape.height;
    jpeg->input_components = shape.channels;
    jpeg->in_color_space = shape.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(jpeg);
    set_coding(jpeg, coding);
    jpeg->optimize_coding = options->optimize;
    jpeg->write_JFIF_header = FALSE;
    if (options->progressive)
        jpeg_simple_progression(jpeg);
}

static void write_pixels(j_compress_ptr jpeg, const ip_image *image) {
    JSAMPARRAY rows = ip_libjpeg_take((j_common_ptr)jpeg, jpeg->image_height * sizeof *rows);
    for (int y = 0; y < image->shape.height; y++)
        rows[y] = ip_row(image, y);
    jpeg_start_compress(jpeg, TRUE);
    jpeg_write_scanlines(jpeg, rows, jpeg->image_height);
}

static jvirt_barray_ptr quantise_component(j_common_ptr jpeg, const ip_image *image, const ip_jpeg_coding *coding,
                                           int component) {
    int columns = (image->shape.width - 1) / (IP_JPEG_BLOCK_SIDE * (component ? coding->across : 1)) + 1;
    int rows = (image->shape.height - 1) / (IP_JPEG_BLOCK_SIDE * (component ? coding->down : 1)) + 1;
    // libjpeg asks for whole rows of MCUs.
    jvirt_barray_ptr blocks = jpeg->mem->request_virt_barray(jpeg, JPOOL_IMAGE, FALSE, (JDIMENSION)columns,
                                                             (JDIMENSION)(rows + coding->down - 1), 1);
    ip_jpeg_zones zones;
    ip_jpeg_set_zones(coding, component, &zones);
    for (int y = 0; y < rows; y++) {
        JBLOCKROW row = *jpeg->mem->access_virt_barray(jpeg, blocks, (JDIMENSION)y, 1, TRUE);
        for (int x = 0; x < columns; x++)
            ip_jpeg_perceptual_block(image, coding, &zones, component, x, y, row[x]);
    }
    return blocks;
}

static void write_coefficients(j_compress_ptr jpeg, const ip_image *image, const ip_jpeg_coding *coding) {
    jvirt_barray_ptr *components =
        ip_libjpeg_take((j_common_ptr)jpeg, sizeof(jvirt_barray_ptr[IP_JPEG_MAX_COMPONENTS]));
    for (int i = 0; i < image->shape.channels; i++)
        components[i] = quantise_component((j_common_ptr)jpeg, image, coding, i);
#if JPEG_LIB_VERSION >= 70
    jpeg_calc_jpeg_dimensions(jpeg); // which it leaves to the caller for coefficients
#endif
    jpeg_write_coefficients(jpeg, components);
}

static void compress(writer *state, const ip_image *image, const ip_encode_options *options) {
    struct jpeg_compress_struct *jpeg = &state->jpeg;
    jpeg_create_compress(jpeg);
    ip_libjpeg_use_arena((j_common_ptr)jpeg);
    jpeg->dest = &state->destination;
    configure(jpeg, image->shape, state->coding, options);
    if (state->coding->perceptual_scale)
        write_coefficients(jpeg, image, state->coding);
    else
        write_pixels(jpeg, image);
    jpeg_finish_compress(jpeg);
}

// Apart from its caller, so that no variable that changes lives in the frame that the jump returns to.
static bool compress_guarded(writer *state, const ip_image *image, const ip_encode_options *options, ip_error *error) {
    if (setjmp(state->library.escape) != 0)
        return ip_libjpeg_fail((j_common_ptr)&state->jpeg, "cannot write JPEG", error);
    compress(state, image, options);
    return true;
}

static bool encode_with_libjpeg(const ip_image *image, const ip_metadata *metadata, const ip_encode_options *options,
                                const ip_jpeg_coding *coding, ip_arena *arena, ip_encoded *file, ip_error *error) {
    enum { START_MARKER_SIZE = 2, HEADERS_ROOM = 4096, LOWEST_USUAL_RATIO = 4 };
    if (!ip_jpeg_write_metadata(image->shape, metadata, arena, &file->head, error))
        return false;
    writer state = {.destination = {NULL, 0, take_buffer, grow_buffer, do_nothing},
                    .coding = coding,
                    .capacity = HEADERS_ROOM + ip_image_bytes(image->shape) / LOWEST_USUAL_RATIO};
    state.jpeg.err = ip_libjpeg_start(&state.library, arena);
    bool encoded = compress_guarded(&state, image, options, error);
    jpeg_destroy_compress(&state.jpeg);
    if (encoded)
        file->body = ip_bytes_from((ip_bytes){state.buffer, state.capacity - state.destination.free_in_buffer},
                                   START_MARKER_SIZE);
    return encoded;
}

bool ip_jpeg_encode(const ip_image *image, const ip_metadata *metadata, const ip_encode_options *options,
                    ip_arena *arena, ip_encoded *file, ip_error *error) {
    ip_jpeg_coding coding;
    ip_jpeg_choose_coding(image->shape.channels, options, &coding);
    if (!ip_jpeg_encoder_takes(image->shape, options, &coding))
        return encode_with_libjpeg(image, metadata, options, &coding, arena, file, error);
    ip_jpeg_fitted_codes codes, *fitted = options->optimize ? &codes : NULL;
    file->tail = IP_LITERAL("\xff\xd9");
    return (ip_jpeg_encode_scan(image, options->isa, &coding, fitted, arena, &file->body) || ip_fail_memory(error)) &&
           ip_jpeg_write_head(image->shape, metadata, &coding, fitted, arena, &file->head, error);
}
