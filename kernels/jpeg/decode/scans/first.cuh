// Walks a scan that brings the first bits of a band of AC coefficients.
#pragma once

#include "jpeg/decode/scans/masks.cuh"
#include "jpeg/decode/scans/page.cuh"

namespace jpeg_decode {

// An entry's bytes are the symbol's length, its advance, and the size of the marks of the blocks that it ends if it
// ends any. An entry of 0 takes the slow way.
class FirstWalker {
  public:
    __device__ __forceinline__ FirstWalker(const ScriptJob &, const Scan &scan, WalkerMemory &shared)
        : band(scan, scan.component), memory(shared), page(scan.words), marks(scan.marks) {
        fill_lookup(memory, 0, [&](uint32_t index) -> uint32_t {
            uint32_t step = listed_step(band.code, index);
            uint32_t blocks = blocks_if_ending(step, index << (32 - LOOKUP_BITS));
            if (step == ip_invalid_step() || blocks >= GROUP ||
                (ip_step_advance(step) == IP_END_OF_BLOCK && ip_step_length(step) > LOOKUP_BITS))
                return 0;
            return ip_step_length(step) | ip_step_advance(step) << 8 | blocks * MARK_SIZE << 16;
        });
    }

    __device__ __forceinline__ void start_interval() {}

    __device__ __forceinline__ void walk_group(uint32_t first, uint32_t count, Progress &progress) {
        uint32_t mark = IN_RUN;
        if (progress.run >= count) {
            progress.run -= count;
        } else {
            uint32_t block = progress.run, passed = 0;
            memory.marks[lane()] = lane() == block ? progress.mark : IN_RUN;
            __syncwarp();
            walk_pages(memory, page, progress, [&] { return walk(block, passed, count, progress); });
            mark = min(memory.marks[lane()], progress.end_mark | IN_RUN);
        }
        if (lane() < count && !progress.has_failed())
            publish(marks + first + lane(), mark);
    }

  private:
    static constexpr uint32_t MARK_SIZE = sizeof(uint32_t);

    static __device__ __forceinline__ uint32_t blocks_if_ending(uint32_t step, uint32_t window) {
        return ip_step_advance(step) == IP_END_OF_BLOCK ? blocks_ended(step, window) : 1;
    }

    // Once it has left the group, the place runs on but nothing is noted.
    __device__ __forceinline__ uint32_t walk_listed(uint32_t &block, uint32_t &passed, uint32_t count, uint32_t mark) {
        uint32_t width = band.last - band.first + 1, place = mark - page.first_mark, offset = block * MARK_SIZE;
        uint32_t entry = at_offset(memory.entries, place);
        do {
#pragma unroll
            for (uint32_t i = 0; i < STEPS_AT_ONCE; i++) {
                place = add_byte<0, MARK_SCALE>(place, entry);
                uint32_t following = at_offset(memory.entries, place);
                passed = add_byte<1>(passed, entry);
                bool ends = passed >= width && offset < count * MARK_SIZE;
                offset += ends ? entry >> 16 : 0;
                passed = ends ? 0 : passed;
                at_offset(memory.marks, ends ? offset : sizeof memory.marks - MARK_SIZE) = page.first_mark + place;
                entry = following;
            }
        } while (entry != 0 && offset < count * MARK_SIZE);
        block = offset / MARK_SIZE;
        return block < count ? page.first_mark + place : memory.marks[block];
    }

    __device__ __forceinline__ bool walk(uint32_t &block, uint32_t &passed, uint32_t count, Progress &progress) {
        while (block < count && page.holds(progress.mark)) {
            progress.mark = walk_listed(block, passed, count, progress.mark);
            if (block >= count || !page.holds(progress.mark))
                break;
            uint32_t window = page.window(progress.mark), step = step_at(band.code, window);
            if (step == ip_invalid_step()) {
                progress.fail();
                break;
            }
            progress.mark += MARK_SCALE * ip_step_length(step);
            passed += ip_step_advance(step);
            if (passed > band.last - band.first) {
                passed = 0;
                block += blocks_if_ending(step, window);
                memory.marks[min(block, GROUP)] = progress.mark;
            }
        }
        progress.run = block - min(block, count);
        return block >= count;
    }

    Band band;
    WalkerMemory &memory;
    Page page;
    uint32_t *marks;
};

} // namespace jpeg_decode
