// A JPEG's shape and metadata. This runs for every file, on the GPU path too, so it starts no libjpeg instance.
#include "codec/formats.h"
#include "codec/jpeg/segments.h"

typedef struct walk {
    ip_bytes file, rest;
    ip_header *header;
    int components; // 0 before the frame header
    bool progressive;
    bool has_index;
    int icc_count, icc_found;
    ip_bytes icc_pieces[IP_JPEG_MAX_ICC_PIECES]; // the first `icc_count` are set
} walk;

static bool is_frame_header(int marker) {
    return (marker & 0xf0) == IP_MARKER_SOF0 && (marker == IP_MARKER_SOF0 || (marker & 3) != 0);
}

static bool read_frame_header(walk *state, ip_segment segment, const ip_decode_options *options, ip_error *error) {
    enum { FIXED_SIZE = 6, PROCESS_BITS = 3, PROGRESSIVE = 2, LOSSLESS = 3, DIFFERENTIAL_BIT = 4 };
    const uint8_t *fields = segment.payload.data;
    if (state->components || segment.payload.size < FIXED_SIZE || segment.payload.size != FIXED_SIZE + 3U * fields[5])
        return ip_fail_damaged(error, "JPEG", "its frame header is repeated or of the wrong length");
    uint32_t height = ip_get_be16(fields + 1);
    uint32_t width = ip_get_be16(fields + 3);
    state->components = fields[5];
    state->progressive = (segment.marker & PROCESS_BITS) == PROGRESSIVE;
    if ((segment.marker & PROCESS_BITS) == LOSSLESS)
        return ip_fail_input(error, "lossless JPEG is not supported");
    if (segment.marker & DIFFERENTIAL_BIT)
        return ip_fail_input(error, "hierarchical JPEG is not supported");
    if (fields[0] != 8)
        return ip_fail_input(error, "%d-bit JPEG is not supported", fields[0]);
    if (height == 0)
        return ip_fail_input(error, "a JPEG that leaves its height to a DNL marker is not supported");
    if (state->components != 1 && state->components != 3 && state->components != 4)
        return ip_fail_input(error, "a JPEG of %d components is not supported", state->components);
    return ip_header_set_shape(state->header, width, height, state->components == 1 ? 1 : 3, options, error);
}

static void read_density(ip_bytes jfif, ip_metadata *metadata) {
    enum { UNIT_AT = 7, X_AT = 8, Y_AT = 10, SIZE = 12, INCH = 1, CENTIMETRE = 2 };
    if (jfif.size < SIZE || (jfif.data[UNIT_AT] != INCH && jfif.data[UNIT_AT] != CENTIMETRE))
        return;
    double scale = jfif.data[UNIT_AT] == INCH ? 1 : 2.54;
    metadata->dpi_x = scale * ip_get_be16(jfif.data + X_AT);
    metadata->dpi_y = scale * ip_get_be16(jfif.data + Y_AT);
}

static void collect_icc_piece(walk *state, ip_bytes piece) {
    if (piece.size < 2)
        return;
    if (state->icc_count == 0) {
        state->icc_count = piece.data[1];
        memset(state->icc_pieces, 0, (size_t)state->icc_count * sizeof(ip_bytes));
    }
    int number = piece.data[0];
    if (number >= 1 && number <= state->icc_count && !state->icc_pieces[number - 1].data) {
        state->icc_pieces[number - 1] = ip_bytes_from(piece, 2);
        state->icc_found++;
    }
}

// A profile that lacks a piece is left out.
static bool join_icc_pieces(const walk *state, ip_arena *arena, ip_error *error) {
    if (state->icc_count == 0 || state->icc_found != state->icc_count)
        return true;
    ip_bytes *profile = &state->header->metadata.icc;
    *profile = state->icc_pieces[0];
    if (state->icc_count == 1)
        return true;
    for (int i = 1; i < state->icc_count; i++)
        profile->size += state->icc_pieces[i].size;
    uint8_t *at = ip_arena_take(arena, profile->size);
    if (!at)
        return ip_fail_memory(error);
    profile->data = at;
    for (int i = 0; i < state->icc_count; i++)
        at = ip_put_bytes(at, state->icc_pieces[i]);
    return true;
}

static void read_application_segment(walk *state, ip_segment segment) {
    ip_metadata *metadata = &state->header->metadata;
    ip_bytes payload = segment.payload;
    if (ip_jpeg_is_remark(segment)) {
        ip_add_remark(metadata, IP_FORMAT_JPEG, payload.data - 4, payload.data + payload.size);
    } else if (segment.marker == IP_MARKER_APP0 && ip_bytes_match(payload, 0, IP_JFIF_PREFIX)) {
        read_density(payload, metadata);
    } else if (segment.marker == IP_MARKER_APP1) {
        if (!metadata->exif.size && ip_bytes_match(payload, 0, IP_EXIF_PREFIX))
            metadata->exif = ip_bytes_from(payload, IP_EXIF_PREFIX.size);
        else if (!metadata->xmp.size && ip_bytes_match(payload, 0, IP_XMP_PREFIX))
            metadata->xmp = ip_bytes_from(payload, IP_XMP_PREFIX.size);
    } else if (segment.marker == IP_MARKER_APP2) {
        if (ip_bytes_match(payload, 0, IP_ICC_PREFIX)) {
            collect_icc_piece(state, ip_bytes_from(payload, IP_ICC_PREFIX.size));
        } else if (!state->has_index && ip_bytes_match(payload, 0, IP_LITERAL("MPF"))) {
            state->has_index = true;
            if (ip_jpeg_lists_more_pictures(state->file, payload))
                state->header->notes |= IP_NOTE_FIRST_FRAME;
        }
    }
}

// A phone's motion photo has a video behind its end. Google's say so in their XMP, and Samsung's in a list at the end.
static bool has_video(ip_bytes file, ip_bytes xmp) {
    return ip_bytes_contain(xmp, IP_LITERAL(":MotionPhoto=\"1\"")) ||
           ip_bytes_contain(xmp, IP_LITERAL(":MicroVideo=\"1\"")) ||
           (ip_bytes_match(file, file.size - 4, IP_LITERAL("SEFT")) &&
            ip_bytes_contain(file, IP_LITERAL("MotionPhoto_Data")));
}

// Every scan may pass over the whole image, so a small file of very many would take minutes.
static bool check_scan_count(ip_bytes rest, ip_error *error) {
    int scans = 1;
    for (ip_segment segment; ip_jpeg_next_segment(&rest, &segment) && segment.marker != IP_MARKER_EOI;)
        if (segment.marker == IP_MARKER_SOS && ++scans > IP_MAX_JPEG_SCANS)
            return ip_fail_input(error, "the JPEG is over the limit of %d scans", IP_MAX_JPEG_SCANS);
    return true;
}

static bool finish_at_first_scan(const walk *state, ip_bytes scan_header, ip_arena *arena, ip_error *error) {
    if (!state->components || scan_header.size == 0)
        return ip_fail_damaged(error, "JPEG", "it has a scan without a frame or without a header");
    ip_header *header = state->header;
    if (header->shape.width > IP_JPEG_MAX_SIDE || header->shape.height > IP_JPEG_MAX_SIDE)
        return ip_fail_input(error, "the JPEG is over the limit of %d pixels a side", IP_JPEG_MAX_SIDE);
    size_t samples = (size_t)header->shape.width * (size_t)header->shape.height * (size_t)state->components;
    if (state->components == 4)
        header->decoder_bytes = samples;
    if (state->progressive || scan_header.data[0] < state->components) {
        header->decoder_bytes += samples * sizeof(int16_t); // the coefficients, which several scans fill
        if (!check_scan_count(state->rest, error))
            return false;
    }
    if (has_video(state->file, header->metadata.xmp))
        header->notes |= IP_NOTE_FIRST_FRAME;
    return join_icc_pieces(state, arena, error);
}

bool ip_jpeg_read_header(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                         ip_error *error) {
    walk state = {.file = file, .rest = ip_bytes_from(file, 2), .header = header};
    for (ip_segment segment; ip_jpeg_next_segment(&state.rest, &segment) && segment.marker != IP_MARKER_EOI;) {
        if (segment.marker == IP_MARKER_SOS)
            return finish_at_first_scan(&state, segment.payload, arena, error);
        if (!is_frame_header(segment.marker))
            read_application_segment(&state, segment);
        else if (!read_frame_header(&state, segment, options, error))
            return false;
    }
    return ip_fail_truncated(error, "JPEG", "before the first scan");
}
