// The headers that the GPU decoder gets. Its kernels check none of this again.
#include "codec/jpeg/frame.h"
#include "fuzz/fuzz.h"

static void check_codes(ip_bytes headers, uint32_t offset) {
    require(offset + IP_JPEG_LONGEST_CODE <= headers.size);
    size_t symbols = 0, free_codes = 1;
    for (int i = 0; i < IP_JPEG_LONGEST_CODE; i++) {
        uint8_t count = headers.data[offset + i];
        require(count < 2 * free_codes);
        free_codes = 2 * free_codes - count;
        symbols += count;
    }
    require(symbols <= 256 && offset + IP_JPEG_LONGEST_CODE + symbols <= headers.size);
}

static void check_components(ip_bytes headers, const ip_jpeg_frame *frame) {
    int blocks = 0;
    for (int i = 0; i < frame->component_count; i++) {
        const ip_jpeg_component *component = &frame->components[i];
        require(component->across >= 1 && component->across <= 2 && component->down >= 1 && component->down <= 2);
        require(component->first_block == blocks);
        blocks += component->across * component->down;
        require(component->quantisers < headers.size);
        size_t entry_bytes = headers.data[component->quantisers] >> 4 ? 2 : 1;
        require(component->quantisers + 1 + entry_bytes * IP_JPEG_BLOCK_AREA <= headers.size);
        require(component->code_pair < frame->code_pair_count);
        check_codes(headers, frame->code_pairs[component->code_pair][IP_JPEG_DC]);
        check_codes(headers, frame->code_pairs[component->code_pair][IP_JPEG_AC]);
    }
    require(blocks == (int)frame->blocks_per_mcu && blocks <= 8);
}

static bool just_covers(uint64_t count, uint64_t size, uint64_t whole) {
    return count > 0 && (count - 1) * size < whole && whole <= count * size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ip_jpeg_frame frame;
    if (!ip_jpeg_parse_frame((ip_bytes){data, size}, &frame))
        return 0;
    require(frame.file_size == size && frame.scan_offset < size);
    require(frame.component_count == (frame.color == IP_JPEG_GRAY ? 1 : 3));
    check_components((ip_bytes){data, frame.scan_offset}, &frame);
    require(just_covers(frame.mcus_across, 8 * (uint64_t)frame.components[0].across, (uint64_t)frame.width));
    require(just_covers(frame.mcus_down, 8 * (uint64_t)frame.components[0].down, (uint64_t)frame.height));
    require(just_covers(frame.interval_count, frame.mcus_per_interval, ip_jpeg_mcu_count(&frame)));
    require(ip_jpeg_block_count(&frame) <= 4 * size);
    return 0;
}
