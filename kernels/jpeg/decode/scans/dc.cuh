// Walks a scan that brings DC differences, alone or with all the rest of their blocks, and sums them.
#pragma once

#include "common/scan.cuh"
#include "jpeg/decode/dc.h"
#include "jpeg/decode/scans/page.cuh"

namespace jpeg_decode {

// An entry has a byte for each component: the length of its symbol. It is 0 when any of them takes a search.
class DcWalker {
  public:
    __device__ __forceinline__ DcWalker(const ScriptJob &, const Scan &walked, WalkerMemory &shared)
        : scan(walked), memory(shared), page(walked.words), dc(walked.dc), marks(walked.marks),
          blocks_per_mcu(walked.blocks_per_mcu) {
        for (uint32_t block = 0; block < blocks_per_mcu; block++)
            components |= static_cast<uint32_t>(ip_jpeg_scan_component_at(&scan, block)) << (4 * block);
        const Code *codes[] = {scan.codes[0][IP_JPEG_DC], scan.codes[1][IP_JPEG_DC], scan.codes[2][IP_JPEG_DC]};
        fill_lookup(memory, 0, [&](uint32_t index) {
            uint32_t entry = 0;
            bool listed = true;
#pragma unroll
            for (int component = 0; component < IP_JPEG_MAX_COMPONENTS; component++) {
                uint32_t step = codes[component] ? listed_step(codes[component], index) : 0;
                entry |= ip_step_length(step) << (8 * component);
                listed &= step != ip_invalid_step();
            }
            return listed ? entry : 0;
        });
    }

    __device__ __forceinline__ void start_interval() {
        sums = 0;
    }

    __device__ __forceinline__ void walk_group(uint32_t first, uint32_t count, Progress &progress) {
        uint32_t block = first + lane(), component = component_of(block), next = 0;
        const Code *code = scan.codes[component][IP_JPEG_DC];
        memory.weights[lane()] = MARK_SCALE << (8 * component);
        __syncwarp();
        walk_pages(memory, page, progress, [&] {
            return marks ? walk_blocks(first, count, progress) : walk_differences(first, next, count, progress);
        });
        if (progress.has_failed())
            return;
        uint32_t mark = memory.marks[min(lane(), count - 1)], window = page.window(mark);
        uint32_t step = step_at(code, window);
        uint64_t own =
            sums + warp_inclusive_sum(lane() < count ? ip_dc_term(ip_step_value(step, window), component) : 0);
        sums = __shfl_sync(ALL_LANES, own, WARP - 1);
        if (lane() < count) {
            dc[block] = static_cast<int16_t>(ip_dc_field(own, component));
            if (marks)
                marks[block] = mark + MARK_SCALE * ip_step_length(step);
        }
    }

  private:
    __device__ __forceinline__ uint32_t component_of(uint32_t block) const {
        return components >> (4 * (block % blocks_per_mcu)) & 15;
    }

    __device__ __forceinline__ bool walk_differences(uint32_t first, uint32_t &next, uint32_t count,
                                                     Progress &progress) {
        while (next < count && page.holds(progress.mark) && !progress.has_failed()) {
            uint32_t place = progress.mark - page.first_mark;
#pragma unroll 8
            for (uint32_t i = next; i < count; i++) {
                uint32_t entry = at_offset(memory.entries, place), weights = memory.weights[i];
                memory.marks[i] = page.first_mark + place;
                place = __dp4a(entry, weights, place);
                next += entry != 0 ? 1 : 0;
            }
            progress.mark = page.first_mark + place;
            if (next == count || !page.holds(progress.mark))
                break;
            uint32_t step = step_at(scan.codes[component_of(first + next++)][IP_JPEG_DC], page.window(progress.mark));
            progress.mark += MARK_SCALE * ip_step_length(step);
            if (step == ip_invalid_step())
                progress.fail();
        }
        return next == count;
    }

    // Sequential files of several scans are rare, so this is the plain way.
    __device__ __forceinline__ bool walk_blocks(uint32_t first, uint32_t count, Progress &progress) {
        ip_bit_reader reader = ip_bits_at(scan.words, progress.mark / MARK_SCALE);
        for (uint32_t i = 0; i < count && !progress.has_failed(); i++) {
            const Code *const *codes = scan.codes[component_of(first + i)], *ac = codes[IP_JPEG_AC];
            memory.marks[i] = progress.mark;
            uint32_t dc_step = step_at(codes[IP_JPEG_DC], ip_bits_window(&reader));
            ip_bits_skip(&reader, dc_step);
            for (uint32_t passed = 1; passed < IP_JPEG_BLOCK_AREA;) {
                uint32_t step = step_at(ac, ip_bits_window(&reader));
                ip_bits_skip(&reader, step);
                passed += ip_step_advance(step);
            }
            progress.mark = MARK_SCALE * reader.position;
            if (dc_step == ip_invalid_step())
                progress.fail();
        }
        return true;
    }

    const Scan &scan;
    WalkerMemory &memory;
    Page page;
    int16_t *dc;
    uint32_t *marks;
    uint32_t blocks_per_mcu, components = 0; // four bits for each place in an MCU
    uint64_t sums = 0;
};

} // namespace jpeg_decode
