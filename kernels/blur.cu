// Small boxes, summed directly in 16-bit pairs. Larger ones go to blur_wide.cu.
#include "blur/blur.h"
#include "stencil/smooth.cuh"

namespace {

template <int Channels, int Radius>
struct Box {
    static constexpr int CHANNELS = Channels, RADIUS = Radius, SIDE = 2 * Radius + 1;
    using Row = Pairs;

    __device__ explicit Box(const void *) {}

    // Leaves the mean in the top byte. Exact while the area is below 256.
    static __device__ __forceinline__ uint32_t divide(uint32_t sum) {
        constexpr uint32_t AREA = SIDE * SIDE, MULTIPLIER = (1U << 24) / AREA + 1;
        return sum * MULTIPLIER + AREA / 2 * MULTIPLIER;
    }

    __device__ __forceinline__ Row across(const Span &span) const {
        Row sums = {};
#pragma unroll
        for (int index = 0; index < CHUNK_PAIRS; index++)
#pragma unroll
            for (int tap = -Radius; tap <= Radius; tap++)
                sums.pair[index] += span.pair(index, tap * Channels);
        return sums;
    }

    __device__ __forceinline__ Chunk down(const Row (&rows)[SIDE], const Chunk &) const {
        Chunk means;
#pragma unroll
        for (int word = 0; word < CHUNK_WORDS; word++) {
            uint32_t even = 0, odd = 0;
#pragma unroll
            for (const Row &row : rows) {
                even += row.pair[2 * word];
                odd += row.pair[2 * word + 1];
            }
            means.word[word] =
                pack_bytes<3>(divide(even & 0xFFFF), divide(odd & 0xFFFF), divide(even >> 16), divide(odd >> 16));
        }
        return means;
    }

    __device__ __forceinline__ uint32_t weight(int) const {
        return 1;
    }

    __device__ __forceinline__ int scaled(uint32_t sum) const {
        return static_cast<int>(divide(sum) >> 24);
    }

    __device__ __forceinline__ int finish(int smoothed, int, bool) const {
        return smoothed;
    }
};

} // namespace

void ip_blur_launch(const ip_launch *launch) {
    int radius = ip_stencil_radius(launch->steps[0]->constants);
    if (radius > MAX_WALK_RADIUS) {
        ip_blur_launch_wide(launch);
        return;
    }
    with_channels(launch->steps[0]->source.channels, [&](auto channels) {
        with_radius(radius, [&](auto reach) {
            enqueue_tiles(smooth_kernel<Box<decltype(channels)::value, decltype(reach)::value>>, launch);
        });
    });
}
