// Walks a scan that brings one more bit of a band of AC coefficients.
//
// There a symbol passes a number of zeros, and is followed by a bit for each other coefficient on its way. So the lanes
// first lay out a slot for each place of their blocks at which a symbol can start: the first coefficient, and the one
// after each zero. A slot's first six bytes count those bits for the next six zeros, the seventh counts them to the end
// of the block, and the last counts the slots to the next block. The walk then fetches an entry and a slot side by
// side, and the entry picks the slot's bytes. It needs no branch at the end of a block.
#pragma once

#include "common/scan.cuh"
#include "jpeg/decode/scans/masks.cuh"
#include "jpeg/decode/scans/page.cuh"

namespace jpeg_decode {

// Each nibble of the selector picks a byte. With its top bit set it gives that byte's sign, which for a slot is 0.
__device__ __forceinline__ uint32_t pick_bytes(Slot slot, uint32_t selector) {
#ifdef __CUDA_ARCH__
    uint32_t picked;
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(picked) : "r"(slot.near), "r"(slot.far), "r"(selector));
    return picked;
#else
    return __byte_perm(slot.near, slot.far, selector) & ((selector & 0x08 ? 0 : 0xFF) | (selector & 0x80 ? 0 : 0xFF00));
#endif
}

// An entry's bytes are the selectors of the bits and the slots to pass, the symbol's length, its advance, and its
// sequel. A symbol that goes further than a slot tells takes several steps, and the sequel is the number of the entry
// for the next. The walk stands still at a symbol that must take the slow way.
class RefiningWalker {
  public:
    __device__ __forceinline__ RefiningWalker(const ScriptJob &file, const Scan &scan, WalkerMemory &shared)
        : band(scan, scan.component), history(file, scan), memory(shared), page(scan.words), marks(scan.marks) {
        for (uint32_t i = lane(); i < WalkerMemory::SEQUELS; i += WARP)
            memory.sequels[i] = i > BLOCK_SEQUELS ? entry_to_end(i - BLOCK_SEQUELS) : entry_to_pass(max(i, 1U));
        fill_lookup(memory, STAND_STILL, [&](uint32_t index) -> uint32_t {
            uint32_t step = listed_step(band.code, index), advance = ip_step_advance(step);
            uint32_t length = ip_step_length(step), blocks = blocks_ended(step, index << (32 - LOOKUP_BITS));
            if (advance == IP_END_OF_BLOCK && length <= LOOKUP_BITS && blocks <= GROUP)
                return length << 8 | entry_to_end(blocks);
            return advance < IP_END_OF_BLOCK ? length << 8 | entry_to_pass(advance) : STAND_STILL;
        });
    }

    __device__ __forceinline__ void start_interval() {}

    __device__ __forceinline__ void walk_group(uint32_t first, uint32_t count, Progress &progress) {
        uint64_t nonzero = 0;
        if (!history.await_block(first + min(lane(), count - 1), nonzero)) {
            progress.fail();
            return;
        }
        nonzero &= band.bits;
        // Blocks that the last group's run covers have only their bits, and need no slots.
        uint32_t covered = min(progress.run, count);
        bool walked = lane() >= covered && lane() < count;
        uint64_t zeros = walked ? band.bits >> 1 & band.bits & ~nonzero : 0; // but for the last coefficient
        uint32_t own = walked ? (1 + __popcll(zeros)) * sizeof(Slot) : lane() < covered ? __popcll(nonzero) << 16 : 0;
        uint32_t through = warp_inclusive_sum(own), before = through - own;
        uint32_t total = __shfl_sync(ALL_LANES, through, WARP - 1);
        uint32_t mark = progress.mark + MARK_SCALE * (before >> 16) + IN_RUN;
        progress.mark += MARK_SCALE * (total >> 16);
        progress.run -= covered;
        if (covered < count) {
            uint32_t offset = 0, end = total & 0xFFFF;
            if (walked)
                lay_out_slots(nonzero, through & 0xFFFF);
            for (uint32_t i = lane(); i < WalkerMemory::SPARE_SLOTS; i += WARP)
                slot_at(end + i * sizeof(Slot)) = {0, ONE_SLOT};
            __syncwarp();
            walk_pages(memory, page, progress, [&] { return walk(offset, end, progress); });
            if (walked)
                mark = slot_at(before & 0xFFFF).near + (continues_run(slot_at(before & 0xFFFF).far) ? IN_RUN : 0);
        }
        if (lane() < count && !progress.has_failed())
            publish(marks + first + lane(), min(mark, progress.end_mark | IN_RUN));
    }

  private:
    static constexpr uint32_t NO_SLOTS = 0x80, TO_END_OF_BLOCK = 0x76, STAND_STILL = 0x88; // selectors
    static constexpr uint32_t REACH = 6, ONE_SLOT = 1 << 24;
    static constexpr uint32_t BLOCK_SEQUELS = 16; // those up to here pass zeros, and the others end blocks
    static_assert(STEPS_AT_ONCE * REACH < WalkerMemory::SPARE_SLOTS);

    static __device__ __forceinline__ uint32_t entry_to_pass(uint32_t zeros) {
        uint32_t reached = min(zeros, REACH);
        return (NO_SLOTS + reached - 1) | reached << 16 | (zeros - reached) << 24;
    }

    static __device__ __forceinline__ uint32_t entry_to_end(uint32_t blocks) {
        return TO_END_OF_BLOCK | (blocks > 1 ? BLOCK_SEQUELS + blocks - 1 : 0) << 24;
    }

    static __device__ __forceinline__ bool continues_run(uint32_t entry) {
        return (entry & 0xFFFF) == TO_END_OF_BLOCK;
    }

    __device__ __forceinline__ Slot &slot_at(uint32_t offset) const {
        return at_offset(memory.slots, offset);
    }

    // From the end of the block, whose slots end at this offset. A slot is stored again until the zero before it comes.
    __device__ __forceinline__ void lay_out_slots(uint64_t nonzero, uint32_t offset) const {
        Slot slot = {0, 0};
        if (nonzero >> band.last & 1)
            slot.far = ONE_SLOT, offset -= sizeof(Slot);
        nonzero <<= IP_JPEG_BLOCK_AREA - 1 - band.last;
#pragma unroll 9
        for (uint32_t left = band.last - band.first + 1; left > 0; left--, nonzero <<= 1) {
            bool is_zero = static_cast<int64_t>(nonzero) >= 0;
            uint32_t far = __byte_perm(slot.near, slot.far, is_zero ? 0x7643 : 0x7654);
            slot = {is_zero ? slot.near << 8 : slot.near + 0x01010101, far + (is_zero ? ONE_SLOT : 0x00010101)};
            offset -= is_zero ? sizeof(Slot) : 0;
            slot_at(offset) = slot;
        }
    }

    // The sequels lie just before the page, so one minimum picks the sequel, or the entry at the place, or the page's
    // end.
    __device__ __forceinline__ uint32_t entry_after(uint32_t entry, uint32_t place) const {
        constexpr uint32_t PAGE_END = offsetof(WalkerMemory, entries) + PAGE_BITS * MARK_SCALE;
        uint32_t sequel = add_byte<3, sizeof entry>(offsetof(WalkerMemory, sequels), entry);
        return at_offset(reinterpret_cast<uint32_t *>(&memory), min(place, entry >= 1 << 24 ? sequel : PAGE_END));
    }

    // Each slot that the walk leaves keeps the mark and the entry with which it did. So the first spare one tells how
    // the group ended.
    __device__ __forceinline__ void walk_listed(uint32_t &offset, uint32_t end, Progress &progress) const {
        uint32_t origin = page.first_mark - static_cast<uint32_t>(offsetof(WalkerMemory, entries));
        uint32_t place = progress.mark - origin, entry = entry_after(0, place), taken;
        Slot slot = slot_at(offset);
        do {
#pragma unroll
            for (uint32_t i = 0; i < STEPS_AT_ONCE; i++) {
                uint32_t picked = pick_bytes(slot, entry), left = offset, mark = origin + place;
                offset = add_byte<1, sizeof(Slot)>(add_byte<2, sizeof(Slot)>(offset, entry), picked);
                place = add_byte<0, MARK_SCALE>(add_byte<1, MARK_SCALE>(place, entry), picked);
                taken = entry;
                slot = slot_at(offset);
                entry = entry_after(taken, place);
                if (taken != STAND_STILL)
                    slot_at(left) = {mark, taken};
            }
        } while (taken != STAND_STILL && offset < end);
        Slot last = offset > end ? slot_at(end) : Slot{origin + place, entry};
        progress.mark = last.near;
        if (offset >= end && continues_run(last.far))
            progress.run = 1 + max(last.far >> 24, BLOCK_SEQUELS) - BLOCK_SEQUELS;
    }

    __device__ __forceinline__ bool walk(uint32_t &offset, uint32_t end, Progress &progress) const {
        while (offset < end && page.holds(progress.mark) && !progress.has_failed()) {
            walk_listed(offset, end, progress);
            if (offset < end && page.holds(progress.mark))
                take_slowly(offset, end, progress);
        }
        return offset >= end;
    }

    __device__ __forceinline__ void take_slowly(uint32_t &offset, uint32_t end, Progress &progress) const {
        uint32_t window = page.window(progress.mark), step = step_at(band.code, window);
        uint32_t length = ip_step_length(step), advance = ip_step_advance(step);
        auto move = [&](uint32_t entry) {
            uint32_t picked = pick_bytes(slot_at(offset), entry);
            slot_at(offset) = {progress.mark, entry | length << 8};
            progress.mark = add_byte<0, MARK_SCALE>(progress.mark + MARK_SCALE * length, picked);
            offset = add_byte<1, sizeof(Slot)>(add_byte<2, sizeof(Slot)>(offset, entry), picked);
            length = 0;
        };
        if (advance == IP_INVALID_CODE) {
            progress.fail();
        } else if (advance == IP_END_OF_BLOCK) {
            for (progress.run = blocks_ended(step, window); progress.run > 0 && offset < end; progress.run--)
                move(TO_END_OF_BLOCK);
        } else {
            for (; advance > 0 && offset < end; advance -= min(advance, REACH))
                move(entry_to_pass(advance));
        }
    }

    Band band;
    History history;
    WalkerMemory &memory;
    Page page;
    uint32_t *marks;
};

} // namespace jpeg_decode
