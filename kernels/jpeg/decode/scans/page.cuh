// A walk is a chain of look-ups, each of which waits for the last. To keep that chain short, a walker's lanes first
// look up the symbol that would start at every bit of a page of the stream. One lane then only goes from entry to
// entry.
#pragma once

#include "jpeg/decode/scans/job.cuh"

namespace jpeg_decode {

constexpr uint32_t PAGE_BITS = 32 * WARP, LOOKUP_BITS = IP_HEAD_BITS;
constexpr uint32_t STEPS_AT_ONCE =
    8; // a branch costs half a step, so a walk only looks this often whether it must stop

// A place is the offset in bytes of a bit's entry, and so differs from the bit's mark by a constant.
static_assert(MARK_SCALE == sizeof(uint32_t));

// What the walk of a refining scan needs to know at one zero of a block; see refining.cuh.
struct alignas(8) Slot {
    uint32_t near, far;
};

struct WalkerMemory {
    static constexpr uint32_t SPARE_SLOTS = 2 * WARP, SEQUELS = 2 * WARP;

    Slot slots[GROUP * (IP_JPEG_BLOCK_AREA - 1) + SPARE_SLOTS];
    uint32_t sequels[SEQUELS];
    uint32_t entries[PAGE_BITS + WARP]; // at those past the page a walk stands still
    uint32_t lookup[1 << LOOKUP_BITS];  // the entry for each start of a window
    uint32_t marks[2 * GROUP];          // of the group, and room for a run that leaves it
    uint32_t weights[GROUP];
};

template <typename T>
__device__ __forceinline__ T &at_offset(T *array, uint32_t offset) {
    return *reinterpret_cast<T *>(reinterpret_cast<uint8_t *>(array) + offset);
}

// Adds a byte of `word`, times `Scale`, in one instruction.
template <int Byte, uint32_t Scale = 1>
__device__ __forceinline__ uint32_t add_byte(uint32_t sum, uint32_t word) {
    return __dp4a(word, Scale << (8 * Byte), sum);
}

// `entry_of(index)` gives the entry for the windows that start with these bits.
template <typename EntryOf>
__device__ __forceinline__ void fill_lookup(WalkerMemory &memory, uint32_t stand_still, EntryOf entry_of) {
#pragma unroll 4
    for (uint32_t index = lane(); index < 1 << LOOKUP_BITS; index += WARP)
        memory.lookup[index] = entry_of(index);
    memory.entries[PAGE_BITS + lane()] = stand_still;
    __syncwarp();
}

// The step for those windows, which is invalid unless the looked-up bits decide it.
__device__ __forceinline__ uint32_t listed_step(const Code *code, uint32_t index) {
    uint32_t step = __ldg(&code->steps[ip_lookup_index(index << (32 - LOOKUP_BITS))]);
    return ip_is_unlisted(step) || ip_code_length(step) > LOOKUP_BITS ? ip_invalid_step() : step;
}

class Page {
  public:
    __device__ __forceinline__ explicit Page(const uint32_t *stream) : words(stream) {}

    // The whole warp calls it.
    __device__ __forceinline__ void turn_to(WalkerMemory &memory, uint32_t mark) {
        if (holds(mark))
            return;
        uint32_t wanted = mark / MARKS * MARKS;
        if (wanted != first_mark + MARKS)
            fetch_words(wanted);
        first_mark = wanted;
        __syncwarp();
        uint32_t high = __shfl_sync(ALL_LANES, own_word, 0), found[WARP];
#pragma unroll
        for (int word = 0; word < WARP; word++) {
            uint32_t low = __shfl_sync(ALL_LANES, next_word, word);
            found[word] = memory.lookup[ip_funnel(high, low, lane()) >> (32 - LOOKUP_BITS)];
            high = low;
        }
        fetch_words(wanted + MARKS);
#pragma unroll
        for (int word = 0; word < WARP; word++)
            memory.entries[32 * word + lane()] = found[word];
        __syncwarp();
    }

    __device__ __forceinline__ bool holds(uint32_t mark) const {
        return mark - first_mark < MARKS;
    }

    __device__ __forceinline__ uint32_t window(uint32_t mark) const {
        return ip_window_at(words, mark / MARK_SCALE);
    }

    uint32_t first_mark = 1U << 31 | 1U << 30; // beyond any stream

  private:
    static constexpr uint32_t MARKS = PAGE_BITS * MARK_SCALE;

    __device__ __forceinline__ void fetch_words(uint32_t mark) {
        const uint32_t *word = words + mark / (32 * MARK_SCALE) + lane();
        own_word = __ldg(word);
        next_word = __ldg(word + 1);
    }

    const uint32_t *words;
    uint32_t own_word = 0, next_word = 0; // of the next page, fetched while this one is walked
};

// How far a walker is in a restart interval. All lanes hold the same, except while the first one walks.
struct Progress {
    uint32_t mark, end_mark;
    uint32_t run; // the blocks still to come that the last end of block covers

    __device__ __forceinline__ bool has_failed() const {
        return mark > end_mark;
    }

    __device__ __forceinline__ void fail() {
        mark = end_mark + MARK_SCALE;
    }
};

// The first lane calls `walk()`, which returns true when the group is done, and false when it needs another page or
// fails.
template <typename Walk>
__device__ __forceinline__ void walk_pages(WalkerMemory &memory, Page &page, Progress &progress, Walk walk) {
    for (bool done = false; !done && !progress.has_failed();) {
        page.turn_to(memory, progress.mark);
        uint32_t report = 0;
        if (lane() == 0) {
            report = walk() ? 1 : 0;
            report |= progress.mark;
        }
        __syncwarp();
        report = __shfl_sync(ALL_LANES, report, 0);
        progress.mark = report & ~1U;
        done = report & 1;
    }
    progress.run = __shfl_sync(ALL_LANES, progress.run, 0);
}

// The number of blocks that the end of block at the front of the window covers, its own included.
__device__ __forceinline__ uint32_t blocks_ended(uint32_t step, uint32_t window) {
    return ip_funnel(1, window << ip_code_length(step), ip_step_size(step));
}

} // namespace jpeg_decode
