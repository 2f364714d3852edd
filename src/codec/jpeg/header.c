// A JPEG's shape and metadata. This runs for every file, on the GPU path too, so it starts no libjpeg instance.
#include "codec/formats.h"
#include "codec/jpeg/attachments.h"
#include "codec/jpeg/segments.h"

typedef struct walk {
    ip_bytes file, rest;
    ip_header *header;
    int components; // 0 before the frame header
    bool progressive;
    const uint8_t *component_fields, *tables[4];
    ip_bytes index; // of further pictures
    int icc_count, icc_found;
    ip_bytes icc_pieces[IP_JPEG_MAX_ICC_PIECES]; // the first `icc_count` are set
} walk;

// Each component has a number, its blocks across and down, and its table.
enum { COMPONENT_SIZE = 3, SAMPLING_AT = 1, TABLE_AT = 2 };

// Along the direction whose factors lie at `shift`, for the finer of the two chroma components.
static int pixels_per_chroma(const uint8_t *fields, int shift) {
    int factors[3];
    for (int i = 0; i < 3; i++)
        factors[i] = fields[i * COMPONENT_SIZE + SAMPLING_AT] >> shift & 15;
    return ip_clamp(factors[0] / ip_max(ip_max(factors[1], factors[2]), 1), 1, 4);
}

static void describe_storage(const walk *state, ip_storage *storage) {
    enum { MOST_LUMA_BLOCKS = 8 }; // in an MCU that holds all components
    storage->is_lossy = true;
    storage->is_cmyk_or_lab = state->components == 4;
    for (int i = 0; i < ip_min(state->components, 3); i++)
        storage->jpeg.tables[i] = state->tables[state->component_fields[i * COMPONENT_SIZE + TABLE_AT] & 3];
    if (state->components == 1)
        return;
    storage->jpeg.across = pixels_per_chroma(state->component_fields, 4);
    storage->jpeg.down = ip_min(pixels_per_chroma(state->component_fields, 0), MOST_LUMA_BLOCKS / storage->jpeg.across);
}

static void read_quantisers(walk *state, ip_bytes tables) {
    while (tables.size) {
        size_t size = tables.data[0] >> 4 ? 1 + 128 : 1 + 64;
        if (size > tables.size)
            return;
        state->tables[tables.data[0] & 3] = tables.data;
        tables = ip_bytes_from(tables, size);
    }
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
    state->component_fields = fields + FIXED_SIZE;
    return ip_header_set_shape(state->header, width, height, state->components == 1 ? 1 : 3, options, error);
}

static void read_density(ip_bytes jfif, ip_metadata *metadata) {
    enum { UNIT_AT = 7, X_AT = 8, Y_AT = 10, SIZE = 12, INCH = 1, CENTIMETRE = 2 };
    if (jfif.size < SIZE)
        return;
    if (jfif.data[UNIT_AT] != INCH && jfif.data[UNIT_AT] != CENTIMETRE) {
        metadata->aspect_x = ip_get_be16(jfif.data + X_AT);
        metadata->aspect_y = ip_get_be16(jfif.data + Y_AT);
        return;
    }
    double scale = jfif.data[UNIT_AT] == INCH ? 1 : 2.54;
    metadata->dpi_x = scale * ip_get_be16(jfif.data + X_AT);
    metadata->dpi_y = scale * ip_get_be16(jfif.data + Y_AT);
}

static const char PIECEMEAL_PROFILE[] = "an ICC profile whose pieces do not add up";

static void collect_icc_piece(walk *state, ip_bytes piece) {
    if (piece.size < 2)
        return;
    if (state->icc_count == 0) {
        state->icc_count = piece.data[1];
        memset(state->icc_pieces, 0, (size_t)state->icc_count * sizeof(ip_bytes));
    }
    int number = piece.data[0];
    ip_metadata *metadata = &state->header->metadata;
    if (number < 1 || number > state->icc_count) {
        metadata->uncarried = PIECEMEAL_PROFILE;
        return;
    }
    ip_bytes *known = &state->icc_pieces[number - 1];
    state->icc_found += !known->data;
    ip_take_block(metadata, known, ip_bytes_from(piece, 2));
}

static bool join_icc_pieces(const walk *state, ip_arena *arena, ip_error *error) {
    if (state->icc_found != state->icc_count)
        state->header->metadata.uncarried = PIECEMEAL_PROFILE;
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

static ip_bytes after_prefix(ip_bytes payload, ip_bytes prefix) {
    return ip_bytes_from(payload, ip_min_size(prefix.size, payload.size));
}

static void read_application_segment(walk *state, ip_segment segment, ip_segment_kind kind) {
    ip_metadata *metadata = &state->header->metadata;
    ip_bytes payload = segment.payload;
    switch (kind) {
    case IP_SEGMENT_STORES:
        break;
    case IP_SEGMENT_JFIF:
        read_density(payload, metadata);
        break;
    case IP_SEGMENT_EXIF:
        ip_take_block(metadata, &metadata->exif, after_prefix(payload, IP_EXIF_PREFIX));
        break;
    case IP_SEGMENT_XMP:
        ip_take_block(metadata, &metadata->xmp, after_prefix(payload, IP_XMP_PREFIX));
        break;
    case IP_SEGMENT_ICC:
        collect_icc_piece(state, after_prefix(payload, IP_ICC_PREFIX));
        break;
    case IP_SEGMENT_INDEX:
        state->index = state->index.size ? state->index : payload;
        break;
    case IP_SEGMENT_FLASHPIX:
        if (ip_bytes_contain(payload, IP_LITERAL("WAVEfmt")))
            metadata->uncarried = "a sound recording";
        break;
    case IP_SEGMENT_BOXES:
        metadata->uncarried = "content credentials or further layers";
        break;
    case IP_SEGMENT_REMARK:
        ip_add_remark(metadata, payload.data - 4, payload.data + payload.size);
        break;
    }
}

// Leaves `rest` behind the end marker, or empty. Returns the number of scans.
static int pass_over_scans(walk *state) {
    int scans = 1;
    for (ip_segment segment; ip_jpeg_next_segment(&state->rest, &segment);) {
        if (segment.marker == IP_MARKER_SOI) // the next picture stands where the end marker belongs
            state->rest = (ip_bytes){state->rest.data - 2, state->rest.size + 2};
        if (segment.marker == IP_MARKER_SOI || segment.marker == IP_MARKER_EOI)
            return scans;
        scans += segment.marker == IP_MARKER_SOS;
        ip_segment_kind kind = ip_jpeg_kind_of(segment);
        if (kind == IP_SEGMENT_REMARK)
            read_application_segment(state, segment, kind);
        else if (kind != IP_SEGMENT_STORES) // which no viewer heeds here, so it must not change the picture
            state->header->metadata.uncarried = "metadata that stands behind the pixels";
    }
    state->rest.size = 0;
    return scans;
}

// Most files end with their only scan, and a pass over it would cost more than all the rest of the header.
static bool hints_at_attachments(const walk *state) {
    ip_bytes xmp = state->header->metadata.xmp;
    return state->index.size || !ip_bytes_match(state->file, state->file.size - 2, IP_LITERAL("\xff\xd9")) ||
           ip_bytes_contain(xmp, IP_LITERAL("ns.google.com/photos")) || ip_bytes_contain(xmp, IP_LITERAL("hdrgm"));
}

static bool finish_at_first_scan(walk *state, ip_bytes scan_header, bool thorough, ip_arena *arena, ip_error *error) {
    if (!state->components || scan_header.size == 0)
        return ip_fail_damaged(error, "JPEG", "it has a scan without a frame or without a header");
    ip_header *header = state->header;
    if (header->shape.width > IP_JPEG_MAX_SIDE || header->shape.height > IP_JPEG_MAX_SIDE)
        return ip_fail_input(error, "the JPEG is over the limit of %d pixels a side", IP_JPEG_MAX_SIDE);
    size_t samples = (size_t)header->shape.width * (size_t)header->shape.height * (size_t)state->components;
    if (state->components == 4)
        header->decoder_bytes = samples;
    bool has_several_scans = state->progressive || scan_header.data[0] < state->components;
    if (has_several_scans)
        header->decoder_bytes += samples * sizeof(int16_t); // the coefficients, which the scans fill
    if (has_several_scans || thorough || hints_at_attachments(state)) {
        // Every scan may pass over the whole image, so a small file of very many would take minutes.
        if (pass_over_scans(state) > IP_MAX_JPEG_SCANS && has_several_scans)
            return ip_fail_input(error, "the JPEG is over the limit of %d scans", IP_MAX_JPEG_SCANS);
        ip_jpeg_read_attachments(state->rest, state->index, header);
    }
    describe_storage(state, &header->storage);
    return join_icc_pieces(state, arena, error);
}

bool ip_jpeg_read_header(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                         ip_error *error) {
    walk state = {.file = file, .rest = ip_bytes_from(file, 2), .header = header};
    for (ip_segment segment; ip_jpeg_next_segment(&state.rest, &segment) && segment.marker != IP_MARKER_EOI;) {
        if (segment.marker == IP_MARKER_SOS)
            return finish_at_first_scan(&state, segment.payload, options->thorough, arena, error);
        if (segment.marker == IP_MARKER_DQT)
            read_quantisers(&state, segment.payload);
        else if (!ip_jpeg_is_frame_header(segment.marker))
            read_application_segment(&state, segment, ip_jpeg_kind_of(segment));
        else if (!read_frame_header(&state, segment, options, error))
            return false;
    }
    return ip_fail_truncated(error, "JPEG", "before the first scan");
}
