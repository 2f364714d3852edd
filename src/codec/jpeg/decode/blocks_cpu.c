// A row of MCUs to the components' samples, a chunk at a time, so that the coefficients stay in the first-level cache.
#include "codec/jpeg/decode/state.h"

#ifdef __AVX2__
#include "codec/bytes.h"
#include "codec/jpeg/decode/entropy.h"
#include "codec/jpeg/decode/idct.h"
#include "codec/jpeg/zigzag.h"

enum { LANE_WORDS = LANE_BYTES / 2, GROUP_WORDS = GROUP_VECTORS * VECTOR_BYTES / 2 };

// A chunk has a group for each block of an MCU. A component's groups hold its blocks row by row.
static void lay_out_slots(ip_jpeg_decoder *decoder) {
    const ip_jpeg_frame *frame = &decoder->frame;
    ip_jpeg_slot *slot = decoder->slots;
    for (int mcu = 0; mcu < LANES; mcu++)
        for (int block = 0; block < (int)frame->blocks_per_mcu; block++) {
            int index = ip_jpeg_component_at(frame, block);
            const ip_jpeg_component *component = &frame->components[index];
            int within = block - component->first_block, column = within % component->across;
            int x = mcu * component->across + column, group = block - column + x / LANES;
            *slot++ = (ip_jpeg_slot){decoder->codes ? &decoder->codes[component->code_pair] : NULL,
                                     &decoder->coefficients[group * GROUP_WORDS + x % LANES * LANE_WORDS],
                                     &decoder->dc[index]};
        }
}

// `word` counts through the block's own lanes.
static void note_zigzag_place(ip_jpeg_decoder *decoder, int index, int word) {
#ifdef __AVX512BW__
    decoder->from_zigzag.indices[word] = (uint16_t)index;
#else
    for (int part = 0; part < IP_JPEG_BLOCK_AREA / LANE_WORDS; part++)
        for (int byte = 0; byte < 2; byte++)
            decoder->from_zigzag.shuffles[part][2 * word + byte] =
                (uint8_t)(part == index / LANE_WORDS ? 2 * (index % LANE_WORDS) + byte : 128);
#endif
}

void IP_VARIANT(ip_jpeg_prepare)(ip_jpeg_decoder *decoder, const uint8_t *file) {
    for (int k = 0; k < IP_JPEG_BLOCK_AREA; k++) {
        int place = place_in_group(IP_JPEG_ZIGZAG[k] / IP_JPEG_BLOCK_SIDE, IP_JPEG_ZIGZAG[k] % IP_JPEG_BLOCK_SIDE);
        decoder->places[k] = (uint8_t)place;
        note_zigzag_place(decoder, k, place / (VECTOR_BYTES / 2) * LANE_WORDS + place % LANE_WORDS);
        for (int i = 0; i < decoder->frame.component_count; i++) {
            const uint8_t *table = file + decoder->frame.components[i].quantisers;
            uint32_t step = table[0] >> 4 ? ip_get_be16(&table[1 + 2 * k]) : table[1 + k];
            for (int lane = 0; lane < LANES; lane++)
                decoder->quantisers[i][place + lane * LANE_WORDS] = (uint16_t)step;
        }
    }
    lay_out_slots(decoder);
}

static bool start_mcu(ip_jpeg_decoder *decoder) {
    if (decoder->mcus_to_restart > 0)
        return ip_jpeg_scan_slide(&decoder->scan, &decoder->position);
    decoder->mcus_to_restart = decoder->frame.mcus_per_interval;
    memset(decoder->dc, 0, sizeof decoder->dc);
    return ip_jpeg_scan_restart(&decoder->scan, &decoder->position);
}

IP_SPECIALISED bool read_mcus(ip_jpeg_decoder *decoder, uint32_t count, bool keep) {
    const uint8_t *bytes = decoder->scan.bytes;
    const ip_jpeg_slot *slot = decoder->slots;
    bit_reader reader = bits_at(bytes, decoder->position);
    for (; count > 0; count--, decoder->mcus_to_restart--) {
        decoder->position = position_of(&reader, bytes);
        if (decoder->mcus_to_restart == 0 || decoder->position > decoder->scan.limit) {
            if (!start_mcu(decoder))
                return false;
            reader = bits_at(bytes, decoder->position);
        }
        slot = keep ? slot : decoder->slots;
        for (const ip_jpeg_slot *end = slot + decoder->frame.blocks_per_mcu; slot < end; slot++) {
            block_target target = {keep, slot->coefficients, decoder->places};
            if (!read_block(&reader, bytes, slot->codes, slot->dc, target))
                return false;
        }
    }
    decoder->position = position_of(&reader, bytes);
    return true;
}

// Not inlined, so that the loops have the registers to themselves.
__attribute__((noinline)) static bool read_chunk(ip_jpeg_decoder *decoder, uint32_t mcus) {
    return read_mcus(decoder, mcus, true);
}

__attribute__((noinline)) static bool skip_mcus(ip_jpeg_decoder *decoder, uint32_t mcus) {
    return read_mcus(decoder, mcus, false);
}

static bool transform_chunk(ip_jpeg_decoder *decoder, int mcu_row, uint32_t first_mcu) {
    vector *group = (vector *)decoder->coefficients, large = V_WHOLE(setzero)();
    for (int i = 0; i < decoder->frame.component_count; i++) {
        const ip_jpeg_component *component = &decoder->frame.components[i];
        const ip_jpeg_plane *plane = &decoder->planes[i];
        for (int down = 0; down < component->down; down++) {
            uint8_t *samples = ip_jpeg_plane_row(plane, (mcu_row * component->down + down) * IP_JPEG_BLOCK_SIDE) +
                               (size_t)first_mcu * (size_t)component->across * IP_JPEG_BLOCK_SIDE;
            for (int across = 0; across < component->across; across++) {
                large =
                    V_WHOLE(or)(large, inverse_dct(group, (vector *)decoder->quantisers[i], samples, plane->stride));
                group += GROUP_VECTORS;
                samples += (size_t)LANES * IP_JPEG_BLOCK_SIDE;
            }
        }
    }
    return !any_highest_bit(large);
}

static inline void place_block(const ip_jpeg_decoder *decoder, const ip_jpeg_block *block, uint16_t *coefficients) {
    for (size_t i = 0; i < GROUP_VECTORS / LANES; i++) {
#ifdef __AVX512BW__
        vector placed = _mm512_permutex2var_epi16(load(block->values), load(decoder->from_zigzag.indices + i * 32),
                                                  load(block->values + 32));
#else
        vector placed = V_WHOLE(setzero)();
        for (size_t part = 0; part < IP_JPEG_BLOCK_AREA / LANE_WORDS; part++)
            placed = V_WHOLE(or)(placed, V(shuffle_epi8)(in_every_lane(block->values + part * LANE_WORDS),
                                                         load(decoder->from_zigzag.shuffles[part] + i * VECTOR_BYTES)));
#endif
        store_lanes((uint8_t *)coefficients + i * LANES * VECTOR_BYTES, VECTOR_BYTES, placed);
    }
}

static void gather_chunk(ip_jpeg_decoder *decoder, size_t first_mcu, size_t end_mcu) {
    const ip_jpeg_frame *frame = &decoder->frame;
    const ip_jpeg_slot *slot = decoder->slots;
    for (size_t mcu = first_mcu; mcu < end_mcu; mcu++)
        for (int i = 0; i < frame->component_count; i++) {
            size_t across = (size_t)frame->components[i].across;
            for (size_t down = 0; down < (size_t)frame->components[i].down; down++) {
                const ip_jpeg_block *blocks = ip_jpeg_block_at(decoder->progression, frame, i, down, mcu * across);
                for (size_t x = 0; x < across; x++)
                    place_block(decoder, &blocks[x], slot++->coefficients);
            }
        }
}

static bool decode_progressive_row(ip_jpeg_decoder *decoder, int mcu_row, uint32_t first, uint32_t end) {
    if (!IP_VARIANT(ip_jpeg_read_scans)(decoder->progression, &decoder->frame, (uint32_t)mcu_row))
        return false;
    for (uint32_t mcu = first; mcu < end; mcu += LANES) {
        gather_chunk(decoder, mcu, ip_min_size(mcu + LANES, end));
        if (!transform_chunk(decoder, mcu_row, mcu))
            return false;
    }
    return true;
}

bool IP_VARIANT(ip_jpeg_decode_mcu_row)(ip_jpeg_decoder *decoder, int mcu_row, bool wanted) {
    uint32_t first = wanted ? decoder->first_mcu : 0, end = wanted ? decoder->end_mcu : 0;
    if (decoder->progression)
        return decode_progressive_row(decoder, mcu_row, first, end);
    if (!skip_mcus(decoder, first))
        return false;
    for (uint32_t mcu = first; mcu < end; mcu += LANES)
        if (!read_chunk(decoder, (uint32_t)ip_min_size(LANES, end - mcu)) || !transform_chunk(decoder, mcu_row, mcu))
            return false;
    return skip_mcus(decoder, decoder->frame.mcus_across - end);
}
#endif
