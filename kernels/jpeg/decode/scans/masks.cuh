// How a scan's walkers learn which coefficients the scans before it have made non-zero. Beside each walker of such a
// scan runs a follower, which turns its marks into masks. Both are single words with a flag, in cleared memory, so
// whoever sees the flag has the rest.
#pragma once

#include "jpeg/decode/scans/band.cuh"

namespace jpeg_decode {

template <typename Word>
__device__ __forceinline__ void publish(Word *address, Word word) {
    *static_cast<volatile Word *>(address) = word | READY;
}

template <typename Word>
__device__ __forceinline__ Word peek(const Word *address) {
    return *static_cast<const volatile Word *>(address);
}

// The whole warp calls it, with what it last saw there. The warp that writes the word has started, so it will get
// there or reject the file, and then this is false.
template <typename Word>
__device__ __forceinline__ bool await(const ScriptJob &job, const Word *address, Word &word) {
    while (!__all_sync(ALL_LANES, word & READY)) {
        word = peek(address);
        if (__any_sync(ALL_LANES, is_rejected(job)))
            return false;
    }
    return true;
}

// The masks of a scan's predecessors.
class History {
  public:
    __device__ __forceinline__ History(const ScriptJob &file, const Scan &scan)
        : job(file), others(scan.predecessors & (scan.predecessors - 1)),
          first(scan.predecessors ? file.scans[lowest_of(scan.predecessors)].masks : nullptr),
          last_block(ip_jpeg_scan_blocks(&scan) - 1) {}

    // Adds to `nonzero`, which the caller limits to its band. It fetches the block a group further on meanwhile.
    __device__ __forceinline__ bool await_block(uint32_t block, uint64_t &nonzero) {
        uint64_t mask = block == fetched_block ? fetched : 0;
        if (!await(job, first + block, mask))
            return false;
        nonzero |= mask;
        for (uint64_t rest = others; rest; rest &= rest - 1) {
            const uint64_t *address = job.scans[lowest_of(rest)].masks + block;
            mask = peek(address);
            if (!await(job, address, mask))
                return false;
            nonzero |= mask;
        }
        fetched_block = min(block + GROUP, last_block);
        fetched = peek(first + fetched_block);
        return true;
    }

  private:
    const ScriptJob &job;
    uint64_t others;
    const uint64_t *first;
    uint32_t last_block, fetched_block = 0;
    uint64_t fetched = 0;
};

// Calls `take_group(first, count)` for the blocks of an interval, for as long as that is true.
template <typename TakeGroup>
__device__ __forceinline__ bool for_groups_of(const Scan &scan, uint32_t interval, TakeGroup take_group) {
    uint32_t interval_blocks = scan.mcus_per_interval * scan.blocks_per_mcu, first = interval * interval_blocks;
    for (uint32_t end = min(first + interval_blocks, ip_jpeg_scan_blocks(&scan)); first < end; first += GROUP) {
        if (!take_group(first, min(end - first, GROUP)))
            return false;
        __syncwarp();
    }
    return true;
}

__device__ __forceinline__ void follow_walker(const ScriptJob &job, const Scan &scan, uint32_t interval) {
    Band band(scan, scan.component);
    History history(job, scan);
    bool refines = scan.kind == IP_SCAN_REFINING_AC;
    auto follow_group = [&](uint32_t first, uint32_t count) {
        uint32_t block = first + min(lane(), count - 1), mark = peek(scan.marks + block);
        Coefficients<false> coefficients = {nullptr, 0, true};
        if (!await(job, scan.marks + block, mark) || (refines && !history.await_block(block, coefficients.nonzero)))
            return false;
        if (refines)
            decode_next_bits(band, mark, coefficients);
        else
            decode_first_bits(band, mark, coefficients);
        __syncwarp();
        if (lane() < count)
            publish(scan.masks + block, coefficients.nonzero & band.bits);
        return true;
    };
    while (interval < scan.interval_count && for_groups_of(scan, interval, follow_group))
        interval += scan.walkers;
}

} // namespace jpeg_decode
