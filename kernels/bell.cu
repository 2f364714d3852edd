// Gaussians that reach three pixels, as the default does. Wider ones go to bell_wide.cu.
#include "shared/stencil/bell.h"
#include "stencil/smooth.cuh"

namespace {

template <int Channels, bool Sharpens>
struct Bell {
    static constexpr int CHANNELS = Channels, RADIUS = MAX_WALK_RADIUS, SIDE = 2 * RADIUS + 1;
    using Row = Pairs;

    uint32_t weights[RADIUS + 1];
    int amount;

    __device__ __forceinline__ explicit Bell(const void *constants) {
        const auto *bell = static_cast<const ip_bell *>(constants);
        amount = bell->amount;
#pragma unroll
        for (int distance = 0; distance <= RADIUS; distance++)
            weights[distance] = bell->weights[distance];
    }

    __device__ __forceinline__ uint32_t weight(int tap) const {
        return weights[tap < RADIUS ? RADIUS - tap : tap - RADIUS];
    }

    __device__ __forceinline__ int scaled(uint32_t sum) const {
        return ip_bell_scaled(sum);
    }

    __device__ __forceinline__ int finish(int smoothed, int source, bool is_alpha) const {
        return !Sharpens ? smoothed : is_alpha ? source : ip_sharpened(source, smoothed, amount);
    }

    // Half a level is added here, so that the second pass, which multiplies it by 256, needs no rounding of its own.
    __device__ __forceinline__ Row across(const Span &span) const {
        Row sums;
#pragma unroll
        for (int index = 0; index < CHUNK_PAIRS; index++) {
            sums.pair[index] = span.pair(index, 0) * weights[0] + 0x00800080;
#pragma unroll
            for (int tap = 1; tap <= RADIUS; tap++)
                sums.pair[index] +=
                    (span.pair(index, -tap * Channels) + span.pair(index, tap * Channels)) * weights[tap];
        }
        return sums;
    }

    __device__ __forceinline__ Chunk down(const Row (&rows)[SIDE], const Chunk &centre) const {
        Chunk result;
#pragma unroll
        for (int word = 0; word < CHUNK_WORDS; word++) {
            uint32_t sums[4] = {};
#pragma unroll
            for (int tap = 0; tap < SIDE; tap++) {
                add_weighted_halves(rows[tap].pair[2 * word], weight(tap), sums[0], sums[2]);
                add_weighted_halves(rows[tap].pair[2 * word + 1], weight(tap), sums[1], sums[3]);
            }
            auto sample = [&](int byte) {
                return finish(static_cast<int>(sums[byte] >> 16), byte_of(centre.word[word], byte),
                              ip_has_alpha(Channels) && byte % Channels == Channels - 1);
            };
            result.word[word] = Sharpens ? pack_bytes<0>(sample(0), sample(1), sample(2), sample(3))
                                         : pack_bytes<2>(sums[0], sums[1], sums[2], sums[3]);
        }
        return result;
    }
};

} // namespace

void ip_bell_launch(const ip_launch *launch) {
    const auto *bell = static_cast<const ip_bell *>(launch->steps[0]->constants);
    if (bell->radius > MAX_WALK_RADIUS) {
        ip_bell_launch_wide(launch);
        return;
    }
    with_channels(launch->steps[0]->source.channels, [&](auto channels) {
        constexpr int CHANNELS = decltype(channels)::value;
        enqueue_tiles(bell->amount ? smooth_kernel<Bell<CHANNELS, true>> : smooth_kernel<Bell<CHANNELS, false>>,
                      launch);
    });
}
