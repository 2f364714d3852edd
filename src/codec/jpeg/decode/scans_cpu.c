// Reads what each scan of a progressive file has for one row of MCUs.
#include "codec/jpeg/decode/progression.h"

#ifdef __AVX2__
#include "codec/jpeg/decode/bands.h"
#include "core/isa.h"

// So many MCUs surely lie within the data's margin: one of AC, or eight blocks of DC, takes less than 256 bytes.
enum { MCUS_AT_ONCE = IP_JPEG_SCAN_MARGIN / 256 };

// Neighbouring MCUs of a scan, within one restart interval.
typedef struct stretch {
    const ip_jpeg_progression *progression;
    const ip_jpeg_frame *frame;
    size_t row, first, end; // as the scan counts them, but the row from the top of the frame's row of MCUs
} stretch;

IP_SPECIALISED bool keep_in_window(ip_jpeg_scan_reader *scan, bit_reader *reader, size_t mcus_read) {
    if (mcus_read % MCUS_AT_ONCE != 0 || position_of(reader, scan->data.bytes) <= scan->data.limit)
        return true;
    size_t position = position_of(reader, scan->data.bytes);
    if (!ip_jpeg_scan_slide(&scan->data, &position))
        return false;
    *reader = bits_at(scan->data.bytes, position);
    return true;
}

// One block of an MCU, and where its neighbour in the next MCU lies.
typedef struct dc_slot {
    ip_jpeg_block *block;
    size_t step;
    const ip_jpeg_symbols *symbols;
    int32_t *sum;
} dc_slot;

static void list_dc_slots(ip_jpeg_scan_reader *scan, stretch part, dc_slot *slots) {
    const ip_jpeg_scan_header *header = &scan->header;
    for (uint32_t block = 0; block < header->blocks_per_mcu; block++) {
        int component = ip_jpeg_scan_component_at(header, block);
        size_t within = block - header->members[component].first_block;
        size_t across = header->blocks_per_mcu == 1 ? 1 : (size_t)part.frame->components[component].across;
        slots[block] = (dc_slot){
            ip_jpeg_block_at(part.progression, part.frame, component, part.row + within / across, within % across),
            across, scan->symbols[component], &scan->dc[component]};
    }
}

IP_SPECIALISED bool read_dc(ip_jpeg_scan_reader *scan, stretch part, bool refines) {
    dc_slot slots[IP_JPEG_MOST_MCU_BLOCKS], *end = slots + scan->header.blocks_per_mcu;
    list_dc_slots(scan, part, slots);
    bit_reader reader = bits_at(scan->data.bytes, scan->position);
    int shift = scan->header.shift;
    for (size_t mcu = part.first; mcu < part.end; mcu++) {
        if (!keep_in_window(scan, &reader, mcu - part.first))
            return false;
        refill(&reader);
        for (const dc_slot *slot = slots; slot < end; slot++) {
            int16_t *value = slot->block[mcu * slot->step].values;
            if (refines) {
                *value = (int16_t)(*value | (int)(reader.bits >> 63) << shift);
                drop_bits(&reader, 1);
                continue;
            }
            ip_jpeg_symbol found;
            const ip_jpeg_symbol *symbol = make_sure(look_up(&reader, slot->symbols), &reader, slot->symbols, &found);
            int32_t sum = *slot->sum += (int16_t)take_value(&reader, symbol);
            if (symbol->length == 0 || sum != (int16_t)sum)
                return false;
            *value = (int16_t)((uint32_t)sum << shift);
        }
    }
    scan->position = position_of(&reader, scan->data.bytes);
    return true;
}

static band band_of(const ip_jpeg_scan_reader *scan) {
    const ip_jpeg_scan_header *header = &scan->header;
    return (band){scan->symbols[header->component], header->first, header->last, header->shift};
}

// Not inlined, so that the loops have the registers to themselves.
__attribute__((noinline)) static bool read_first_ac(ip_jpeg_scan_reader *scan, ip_jpeg_block *blocks, size_t count) {
    bit_reader reader = bits_at(scan->data.bytes, scan->position);
    band codes = band_of(scan);
    for (size_t block = 0, read = 0;; block++, read++) {
        size_t covered = ip_min_size(scan->run, count - block);
        scan->run -= (uint32_t)covered;
        block += covered;
        if (block == count)
            break;
        if (!keep_in_window(scan, &reader, read) || !read_first_bits(&reader, codes, blocks[block].values, &scan->run))
            return false;
    }
    scan->position = position_of(&reader, scan->data.bytes);
    return true;
}

__attribute__((noinline)) static bool read_refining_bits(ip_jpeg_scan_reader *scan, ip_jpeg_block *blocks,
                                                         uint64_t *masks, size_t count) {
    bit_reader reader = bits_at(scan->data.bytes, scan->position);
    band codes = band_of(scan);
    uint64_t in_band = ip_jpeg_band(&scan->header);
    for (size_t block = 0; block < count; block++)
        if (!keep_in_window(scan, &reader, block) ||
            !read_next_bits(&reader, codes, in_band, blocks[block].values, &masks[block], &scan->run))
            return false;
    scan->position = position_of(&reader, scan->data.bytes);
    return true;
}

// Vectors have passes of their own, because they would wait for the single values that were just stored.
static bool read_refining_ac(ip_jpeg_scan_reader *scan, ip_jpeg_block *blocks, uint64_t *masks, size_t count) {
    uint64_t in_band = ip_jpeg_band(&scan->header);
    for (size_t block = 0; block < count; block++)
        masks[block] = nonzero_mask(&blocks[block]) & in_band;
    if (!read_refining_bits(scan, blocks, masks, count))
        return false;
    int amount = 1 << scan->header.shift;
    for (size_t block = 0; block < count; block++)
        add_to_magnitudes(&blocks[block], masks[block], amount);
    return true;
}

static bool read_stretch(ip_jpeg_scan_reader *scan, stretch part) {
    ip_jpeg_block *blocks =
        ip_jpeg_block_at(part.progression, part.frame, scan->header.component, part.row, part.first);
    switch (scan->header.kind) {
    case IP_SCAN_FIRST_DC:
        return read_dc(scan, part, false);
    case IP_SCAN_REFINING_DC:
        return read_dc(scan, part, true);
    case IP_SCAN_FIRST_AC:
        return read_first_ac(scan, blocks, part.end - part.first);
    default:
        return read_refining_ac(scan, blocks, part.progression->masks, part.end - part.first);
    }
}

static bool restart(ip_jpeg_scan_reader *scan) {
    scan->mcus_to_restart = scan->header.mcus_per_interval;
    memset(scan->dc, 0, sizeof scan->dc);
    return scan->run == 0 && ip_jpeg_scan_restart(&scan->data, &scan->position);
}

static bool read_row(ip_jpeg_scan_reader *scan, stretch part) {
    for (; part.first < scan->header.mcus_across; part.first = part.end) {
        if (scan->mcus_to_restart == 0 && !restart(scan))
            return false;
        part.end = ip_min_size(part.first + scan->mcus_to_restart, scan->header.mcus_across);
        scan->mcus_to_restart -= (uint32_t)(part.end - part.first);
        if (!read_stretch(scan, part))
            return false;
    }
    return true;
}

bool IP_VARIANT(ip_jpeg_read_scans)(ip_jpeg_progression *progression, const ip_jpeg_frame *frame, uint32_t mcu_row) {
    memset(progression->blocks[0], 0, sizeof(ip_jpeg_block) * frame->mcus_across * frame->blocks_per_mcu);
    for (int i = 0; i < progression->scan_count; i++) {
        ip_jpeg_scan_reader *scan = &progression->scans[i];
        size_t rows = scan->header.blocks_per_mcu == 1 ? (size_t)frame->components[scan->header.component].down : 1;
        for (size_t row = 0; row < rows && mcu_row * rows + row < scan->header.mcus_down; row++)
            if (!read_row(scan, (stretch){progression, frame, row}))
                return false;
    }
    return true;
}
#endif
