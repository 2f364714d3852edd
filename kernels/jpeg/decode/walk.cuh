// A thread's walk through a stretch of the stream. The threads of a warp are far apart in it, so each fetches a lap at
// a time into shared memory, while it still walks the lap before.
#pragma once

#include "jpeg/decode/job.cuh"

namespace jpeg_decode {

constexpr int PIECE_THREADS = 128;

// Copies the job's leaps to dynamic shared memory. It is a barrier.
__device__ __forceinline__ ip_walker load_walker(const Job &job) {
    constexpr uint32_t VECTORS = sizeof(ip_leap_tables) / sizeof(uint4);
    auto *leaps = dynamic_shared<uint4>();
    for (int pair = 0; pair < job.frame.code_pair_count; pair++) {
        const auto *source = reinterpret_cast<const uint4 *>(&job.pairs[pair].leaps);
#pragma unroll
        for (uint32_t i = 0; i < VECTORS; i += PIECE_THREADS)
            leaps[pair * VECTORS + i + threadIdx.x] = __ldg(source + i + threadIdx.x);
    }
    __syncthreads();
    return {job.words, opaque(reinterpret_cast<const ip_leap_tables *>(leaps)), job.pairs, job.order};
}

inline Grid walking_grid(const Batch &batch, uint32_t blocks) {
    int pairs = 1;
    for (int i = 0; i < batch.count; i++)
        pairs = ip_max(pairs, batch.jobs[i].frame.code_pair_count);
    return {blocks, PIECE_THREADS, sizeof(ip_leap_tables) * pairs};
}

// The words of a lap and the first of the next.
class LapReader {
  public:
    __device__ __forceinline__ LapReader(const uint32_t *words, uint32_t lap_start)
        : vectors(reinterpret_cast<const uint4 *>(words + lap_start / 32 + 1)), first(__ldg(words + lap_start / 32)) {
        __shared__ uint32_t laps[PIECE_THREADS / WARP][IP_LAP_WORDS + 1][WARP];
        lap = opaque(&laps[threadIdx.x / WARP][0][threadIdx.x % WARP]);
        fetch();
    }

    __device__ __forceinline__ void next_lap() {
        const uint32_t words[] = {first, low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
        for (size_t i = 0; i <= IP_LAP_WORDS; i++)
            lap[i * WARP] = words[i];
        first = high.w;
        fetch();
    }

    __device__ __forceinline__ uint32_t window(ip_cursor cursor) const {
        const uint32_t *word = lap + (cursor.progress & (IP_LAP_BITS - 32));
        return ip_funnel(word[0], word[WARP], cursor.progress);
    }

  private:
    __device__ __forceinline__ void fetch() {
        low = __ldg(vectors++);
        high = __ldg(vectors++);
    }

    const uint4 *vectors;
    uint32_t first;
    uint4 low, high;
    uint32_t *lap;
};

// Leaps until it is at `end` or beyond, and calls `at_block(position)` for each block that starts before there.
template <typename AtBlock>
__device__ __forceinline__ ip_walk_state walk(const ip_walker &walker, ip_walk_state state, uint32_t end,
                                              AtBlock at_block) {
    if (state.position >= end)
        return state;
    uint32_t lap_start = state.position / IP_LAP_BITS * IP_LAP_BITS;
    LapReader reader(walker.words, lap_start);
    ip_cursor cursor = ip_cursor_at(&walker, state);
    for (;; lap_start += IP_LAP_BITS, cursor.progress -= IP_LAP_BITS) {
        reader.next_lap();
        uint32_t limit = min(end - lap_start, uint32_t{IP_LAP_BITS});
        while ((cursor.progress & IP_PLACE_MASK) < limit) {
            uint32_t leap;
            do {
                if (ip_at_block_start(cursor))
                    at_block(lap_start + cursor.progress);
                leap = cursor.table[ip_lookup_index(reader.window(cursor))];
                ip_leap(&walker, &cursor, leap);
            } while ((cursor.progress & IP_PLACE_MASK) < limit);
            // An unlisted code's leap only serves to leave that loop.
            if (leap == IP_UNLISTED_LEAP) {
                cursor.progress -= IP_UNLISTED_LEAP;
                ip_leap(&walker, &cursor, ip_search_leap(&walker, cursor, reader.window(cursor)));
            }
        }
        if (end - lap_start <= IP_LAP_BITS)
            return ip_state_of(cursor, lap_start);
    }
}

} // namespace jpeg_decode
