#include "codec/jpeg/decode/decoder.h"

#include "codec/bytes.h"
#include "codec/jpeg/decode/state.h"

static const ip_jpeg_routines ROUTINES[IP_ISA_COUNT] = {
    [IP_ISA_BASELINE] = {NULL},
#ifdef IP_WITH_AVX
    [IP_ISA_V3] = {ip_jpeg_prepare_v3, ip_jpeg_decode_mcu_row_v3, ip_jpeg_convert_row_v3},
    [IP_ISA_V4] = {ip_jpeg_prepare_v4, ip_jpeg_decode_mcu_row_v4, ip_jpeg_convert_row_v4},
#endif
};

// libjpeg does not smooth chroma that is one or two samples wide.
static bool takes(const ip_jpeg_frame *frame, ip_shape shape) {
    return frame->width == shape.width && frame->height == shape.height && frame->component_count == shape.channels &&
           frame->color != IP_JPEG_RGB && frame->width > 4;
}

static void choose_columns(ip_jpeg_decoder *decoder, ip_rect wanted) {
    const ip_jpeg_frame *frame = &decoder->frame;
    int mcu_width = frame->components[0].across * IP_JPEG_BLOCK_SIDE, reach = decoder->chroma_across - 1;
    decoder->left = wanted.x / IP_ROW_ALIGNMENT * IP_ROW_ALIGNMENT;
    decoder->right = wanted.x + wanted.width;
    decoder->first_mcu = (uint32_t)(ip_max(wanted.x - reach, 0) / mcu_width);
    decoder->end_mcu = (uint32_t)ip_min((decoder->right + reach - 1) / mcu_width + 1, (int)frame->mcus_across);
}

static bool take_rows(ip_jpeg_decoder *decoder, ip_arena *arena) {
    const ip_jpeg_frame *frame = &decoder->frame;
    for (int i = 0; i < frame->component_count; i++) {
        const ip_jpeg_component *component = &frame->components[i];
        size_t width = (size_t)frame->mcus_across * (size_t)component->across * IP_JPEG_BLOCK_SIDE;
        // With room for a last vector. An odd number of cache lines keeps a block's rows in different cache sets.
        size_t stride = (ip_divide_up(width, IP_ALIGNMENT) + 1) * IP_ALIGNMENT | IP_ALIGNMENT;
        int rows = 2 * component->down * IP_JPEG_BLOCK_SIDE;
        decoder->planes[i] = (ip_jpeg_plane){ip_arena_take(arena, (size_t)rows * stride), stride, rows - 1};
        if (!decoder->planes[i].samples)
            return false;
    }
    size_t count = decoder->planes[0].stride + IP_JPEG_COLUMN_STEP;
    uint16_t *sums = ip_arena_take(arena, 2 * count * sizeof *sums);
    for (size_t i = 0; i < 2 && sums; i++)
        decoder->chroma_sums[i] = sums + i * count + IP_JPEG_COLUMN_STEP / 2;
    return sums != NULL;
}

static bool start_only_scan(ip_jpeg_decoder *decoder, ip_bytes file, ip_arena *arena) {
    const ip_jpeg_frame *frame = &decoder->frame;
    ip_jpeg_codes *codes = ip_arena_take(arena, (size_t)frame->code_pair_count * sizeof *codes);
    if (!codes)
        return false;
    for (int i = 0; i < frame->code_pair_count; i++)
        ip_jpeg_build_codes(file.data + frame->code_pairs[i][IP_JPEG_DC], file.data + frame->code_pairs[i][IP_JPEG_AC],
                            &codes[i]);
    decoder->codes = codes;
    decoder->mcus_to_restart = frame->mcus_per_interval;
    ip_jpeg_scan_start(&decoder->scan, ip_bytes_from(file, frame->scan_offset));
    return true;
}

ip_jpeg_decoder *ip_jpeg_decoder_open(ip_bytes file, ip_shape shape, ip_rect wanted, ip_isa isa, ip_arena *arena) {
    if (!ROUTINES[isa].prepare)
        return NULL;
    ip_jpeg_frame frame;
    ip_jpeg_script script;
    bool has_one_scan = ip_jpeg_parse_frame(file, &frame);
    if (!(has_one_scan || ip_jpeg_parse_script(file, &frame, &script)) || !takes(&frame, shape))
        return NULL;
    ip_jpeg_decoder *decoder = ip_arena_take(arena, sizeof *decoder);
    if (!decoder)
        return NULL;
    const ip_jpeg_component *luma = frame.components, *last = luma + frame.component_count - 1;
    *decoder =
        (ip_jpeg_decoder){.routines = &ROUTINES[isa],
                          .frame = frame,
                          .chroma_across = luma->across / last->across,
                          .chroma_down = luma->down / last->down,
                          .progression = has_one_scan ? NULL : ip_jpeg_progression_start(file, &frame, &script, arena)};
    choose_columns(decoder, wanted);
    if (!(has_one_scan ? start_only_scan(decoder, file, arena) : decoder->progression != NULL) ||
        !take_rows(decoder, arena))
        return NULL;
    decoder->routines->prepare(decoder, file.data);
    return decoder;
}

// Rows of MCUs before `first_wanted` only have their codes read.
static void decode_mcu_rows(ip_jpeg_decoder *decoder, int first_wanted, int end) {
    for (int *row = &decoder->next_mcu_row; *row < end && !decoder->irregular; ++*row)
        decoder->irregular = !decoder->routines->decode_mcu_row(decoder, *row, *row >= first_wanted);
}

void ip_jpeg_decoder_read(ip_jpeg_decoder *decoder, const ip_image *target, int first, int end) {
    int mcu_height = decoder->frame.components[0].down * IP_JPEG_BLOCK_SIDE, reach = decoder->chroma_down - 1;
    decoder->irregular |= first < decoder->next_row;
    decoder->next_row = end;
    for (int y = first; y < end; y++) {
        int lowest = ip_min(y + reach, decoder->frame.height - 1);
        decode_mcu_rows(decoder, ip_max(y - reach, 0) / mcu_height, lowest / mcu_height + 1);
        if (decoder->irregular)
            return;
        decoder->routines->convert_row(decoder, y, ip_row(target, y), target->shape.channels);
    }
}

bool ip_jpeg_decoder_finish(ip_jpeg_decoder *decoder) {
    decode_mcu_rows(decoder, (int)decoder->frame.mcus_down, (int)decoder->frame.mcus_down);
    if (decoder->irregular)
        return false;
    return decoder->progression ? ip_jpeg_progression_ends_well(decoder->progression)
                                : ip_jpeg_scan_ends_at(&decoder->scan, decoder->position);
}
