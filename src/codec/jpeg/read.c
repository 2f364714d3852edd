// Decodes with libjpeg-turbo's defaults. libjpeg makes up what a file lacks, and only warns; here that is a failure.
#include "codec/jpeg/decode/decoder.h"
#include "codec/jpeg/libjpeg.h"
#include "codec/metadata/color.h"

typedef struct reader {
    ip_libjpeg library; // first, so that a callback finds the rest through `err`
    struct jpeg_decompress_struct jpeg;
    struct jpeg_source_mgr source;
    bool ran_out; // libjpeg wanted more than the file holds, and got an end marker
    bool has_all_rows;
    size_t unused_bytes; // before the end of a file without an end marker
    ip_inks inks;
} reader;

static boolean supply_end_marker(j_decompress_ptr jpeg) {
    static const JOCTET END[] = {0xff, JPEG_EOI};
    ((reader *)jpeg->err)->ran_out = true;
    jpeg->src->next_input_byte = END;
    jpeg->src->bytes_in_buffer = sizeof END;
    return TRUE;
}

static void skip_input(j_decompress_ptr jpeg, long count) {
    size_t skipped = count > 0 ? ip_min_size((size_t)count, jpeg->src->bytes_in_buffer) : 0;
    jpeg->src->next_input_byte += skipped;
    jpeg->src->bytes_in_buffer -= skipped;
}

static void do_nothing(j_decompress_ptr jpeg) {
    (void)jpeg;
}

static void judge_message(j_common_ptr jpeg, int level) {
    int code = jpeg->err->msg_code;
    bool is_harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_NOT_SEQUENTIAL || code == JWRN_JFIF_MAJOR ||
                       code == JWRN_ADOBE_XFORM || code == JWRN_BOGUS_PROGRESSION;
    reader *state = (reader *)jpeg->err;
    if (code == JWRN_EXTRANEOUS_DATA && state->ran_out)
        state->unused_bytes = (size_t)jpeg->err->msg_parm.i[0];
    if (level < 0 && !is_harmless)
        jpeg->err->error_exit(jpeg);
}

// A file can be cut between two scans, where no scan lacks anything. With an end marker, a progression may stop early.
static bool has_all_scans(const reader *state) {
    const struct jpeg_decompress_struct *jpeg = &state->jpeg;
    for (int component = 0; component < jpeg->num_components; component++) {
        if (!jpeg->comp_info[component].quant_table) // set by the component's first scan
            return false;
        for (int k = 0; k < DCTSIZE2 && state->ran_out && jpeg->progressive_mode; k++)
            if (jpeg->coef_bits[component][k] != 0)
                return false;
    }
    return true;
}

static void read_rows(reader *state, uint8_t *pixels, size_t stride) {
    enum { ROWS_AT_ONCE = 4 }; // libjpeg gives at most one group of upsampled rows a call
    struct jpeg_decompress_struct *jpeg = &state->jpeg;
    while (jpeg->output_scanline < jpeg->output_height) {
        JSAMPROW rows[ROWS_AT_ONCE];
        size_t count = ip_min_size(ROWS_AT_ONCE, jpeg->output_height - jpeg->output_scanline);
        for (size_t i = 0; i < count; i++)
            rows[i] = pixels + (jpeg->output_scanline + i) * stride;
        jpeg_read_scanlines(jpeg, rows, (JDIMENSION)count);
    }
}

static bool decompress(reader *state, ip_image *image, ip_error *error) {
    struct jpeg_decompress_struct *jpeg = &state->jpeg;
    jpeg_create_decompress(jpeg);
    ip_libjpeg_use_arena((j_common_ptr)jpeg);
    jpeg->src = &state->source;
    jpeg_read_header(jpeg, TRUE);
    ip_shape shape = image->shape;
    if ((int)jpeg->image_width != shape.width || (int)jpeg->image_height != shape.height ||
        ip_color_channels(jpeg->num_components) != shape.channels)
        return ip_fail_damaged(error, "JPEG", "its headers contradict each other");

    jpeg_start_decompress(jpeg);
    if (!has_all_scans(state))
        return ip_fail_truncated(error, "JPEG", "before the last scan");
    if (jpeg->out_color_space == JCS_CMYK) {
        size_t stride = 4 * (size_t)shape.width;
        uint8_t *samples = ip_libjpeg_take((j_common_ptr)jpeg, stride * (size_t)shape.height);
        state->inks = (ip_inks){samples, 4, jpeg->saw_Adobe_marker};
        read_rows(state, samples, stride);
    } else {
        read_rows(state, image->pixels, image->stride);
    }
    // An arithmetic coder may leave out trailing zeros, so only the end marker shows that nothing else is missing.
    if (jpeg->arith_code && state->ran_out)
        return ip_fail_truncated(error, "JPEG", "inside an arithmetic-coded scan");
    state->has_all_rows = true;
    jpeg_finish_decompress(jpeg);
    return true;
}

static bool explain_failure(reader *state, ip_error *error) {
    struct jpeg_decompress_struct *jpeg = &state->jpeg;
    int code = jpeg->err->msg_code;
    if (code == JERR_OUT_OF_MEMORY || !(state->ran_out || code == JWRN_HIT_MARKER))
        return ip_libjpeg_fail((j_common_ptr)jpeg, "JPEG is damaged", error);
    if (jpeg->progressive_mode || jpeg->comps_in_scan < jpeg->num_components)
        return ip_fail_input(error, "JPEG is truncated: the data ends in scan %d", jpeg->input_scan_number);
    int row = (int)jpeg->input_iMCU_row * jpeg->max_v_samp_factor * DCTSIZE;
    return ip_fail_truncated_at(error, "JPEG", row, jpeg->image_height);
}

// An interrupted copy can leave a file of the full size that ends in zeros, and zeros are valid codes. A sound scan may
// end in zeros too, but then none are left over.
static bool decoded_filler(const reader *state, ip_bytes file) {
    enum { PLAUSIBLE_ZEROS = 32 };
    size_t zeros = 0;
    while (state->unused_bytes && zeros < file.size && file.data[file.size - 1 - zeros] == 0)
        zeros++;
    return zeros > state->unused_bytes + PLAUSIBLE_ZEROS;
}

// Apart from its caller, so that no variable that changes lives in the frame that the jump returns to.
static bool decompress_guarded(reader *state, ip_image *image, ip_error *error) {
    if (setjmp(state->library.escape) == 0)
        return decompress(state, image, error);
    if (!state->has_all_rows)
        return explain_failure(state, error);
    state->ran_out = true; // something else stands where the end marker belongs
    return true;
}

static bool decode_regular(ip_bytes file, ip_isa isa, ip_arena *arena, const ip_image *image) {
    ip_rect whole = {0, 0, image->shape.width, image->shape.height};
    ip_jpeg_decoder *decoder = ip_jpeg_decoder_open(file, image->shape, whole, isa, arena);
    if (decoder)
        ip_jpeg_decoder_read(decoder, image, 0, whole.height);
    return decoder && ip_jpeg_decoder_finish(decoder);
}

bool ip_jpeg_decode(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                    ip_image *image, ip_error *error) {
    if (decode_regular(file, options->isa, arena, image))
        return true;
    reader state = {.source = {file.data, file.size, do_nothing, supply_end_marker, skip_input, jpeg_resync_to_restart,
                               do_nothing}};
    state.jpeg.err = ip_libjpeg_start(&state.library, arena);
    state.library.errors.emit_message = judge_message;
    bool decoded = decompress_guarded(&state, image, error);
    jpeg_destroy_decompress(&state.jpeg);
    if (decoded && decoded_filler(&state, file))
        return ip_fail_truncated(error, "JPEG", "early, and zeros fill the rest");
    if (decoded && state.ran_out)
        header->notes |= IP_NOTE_NO_END_MARKER;
    return decoded && (!state.inks.samples || ip_convert_inks(state.inks, header->ink_profile, image, error));
}
