#include "sobel/sobel.h"
#include "stencil/walk.cuh"

namespace {

template <int Channels>
struct Sobel {
    static constexpr int CHANNELS = Channels, RADIUS = 1;
    static constexpr ip_border BORDER = IP_BORDER_REFLECT;
    using Row = Span;

    __device__ explicit Sobel(const void *) {}

    __device__ __forceinline__ Row across(const Span &span) const {
        return span;
    }

    static __device__ __forceinline__ uint32_t corner(const Row &middle, const Row &outer, int index, int aside) {
        return middle.pair(index, aside) + outer.pair(index, aside) + outer.pair(index, 0);
    }

    __device__ __forceinline__ Chunk down(const Row (&rows)[3], const Chunk &centre) const {
        // Keeps differences positive, so that one half of a pair never borrows from the other.
        constexpr uint32_t BIAS = 0x04000400;
        Pairs sizes;
#pragma unroll
        for (int index = 0; index < CHUNK_PAIRS; index++) {
            uint32_t falling =
                BIAS + corner(rows[1], rows[2], index, Channels) - corner(rows[1], rows[0], index, -Channels);
            uint32_t rising =
                BIAS + corner(rows[1], rows[0], index, Channels) - corner(rows[1], rows[2], index, -Channels);
            uint32_t half = __vmaxu2(__vmaxu2(falling, rising), 2 * BIAS - __vminu2(falling, rising));
            sizes.pair[index] = __vminu2(2 * half, 2 * BIAS + 0x00FF00FF); // the bias is above the byte that is kept
        }
        Chunk result = pack_pairs<0>(sizes);
#pragma unroll
        for (int word = 0; word < CHUNK_WORDS; word++)
            result.word[word] = keep_alpha(result.word[word], centre.word[word], Channels);
        return result;
    }
};

} // namespace

void ip_sobel_launch(const ip_launch *launch) {
    with_channels(launch->steps[0]->source.channels,
                  [&](auto channels) { enqueue_tiles(walk_kernel<Sobel<decltype(channels)::value>>, launch); });
}
