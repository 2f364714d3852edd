#include "convolve/convolve.h"
#include "stencil/walk.cuh"

namespace {

template <int Channels>
struct Convolve3x3 {
    static constexpr int CHANNELS = Channels, RADIUS = 1;
    static constexpr ip_border BORDER = IP_BORDER_REFLECT;
    using Row = Span;

    int weights[9];
    ip_divisor divisor;

    __device__ __forceinline__ explicit Convolve3x3(const void *constants) {
        const auto *convolution = static_cast<const ip_convolution *>(constants);
        divisor = convolution->divisor;
#pragma unroll
        for (int tap = 0; tap < 9; tap++)
            weights[tap] = convolution->weights[tap];
    }

    __device__ __forceinline__ Row across(const Span &span) const {
        return span;
    }

    __device__ __forceinline__ Chunk down(const Row (&rows)[3], const Chunk &centre) const {
        auto sample = [&](int byte) {
            int sum = 0;
#pragma unroll
            for (int tap = 0; tap < 9; tap++)
                sum += weights[tap] * rows[tap / 3].sample(byte + (tap % 3 - 1) * Channels);
            return ip_convolved(sum, divisor);
        };
        Chunk result;
#pragma unroll
        for (int byte = 0; byte < CHUNK; byte += 4) {
            uint32_t word = pack_bytes<0>(sample(byte), sample(byte + 1), sample(byte + 2), sample(byte + 3));
            result.word[byte / 4] = keep_alpha(word, centre.word[byte / 4], Channels);
        }
        return result;
    }
};

// Any size. A thread makes a word in each of ROWS rows, so every word that it unpacks serves up to ROWS taps.
__global__ void __launch_bounds__(TILE_THREADS) convolve(const __grid_constant__ TileMap map, const ip_task *tasks) {
    constexpr int ROWS = 4;
    __shared__ SourceTile<IP_CONVOLVE_MAX_RADIUS> tile;
    TilePlace place(map, tasks);
    const auto *convolution = static_cast<const ip_convolution *>(place.task.constants);
    int channels = place.task.source.shape.channels, radius = convolution->radius, side = 2 * radius + 1;
    ip_divisor divisor = convolution->divisor;
    tile.load(place, channels, radius, IP_BORDER_REFLECT);

    int byte = static_cast<int>(threadIdx.x) % TILE_WORDS * 4;
    if (byte >= place.bytes)
        return;
    for (int top = static_cast<int>(threadIdx.x) / TILE_WORDS * ROWS; top < place.rows;
         top += TILE_THREADS / TILE_WORDS * ROWS) {
        int sums[ROWS][4] = {};
        for (int column = 0; column < side; column++) {
            int samples[ROWS][4] = {};
            auto slide_to = [&](int row) {
                uint32_t word = tile.word_at(row, byte + (column - radius) * channels);
#pragma unroll
                for (int index = 0; index < 4 * ROWS; index++)
                    samples[index / 4][index % 4] =
                        index / 4 < ROWS - 1 ? samples[index / 4 + 1][index % 4] : byte_of(word, index % 4);
            };
#pragma unroll
            for (int row = 0; row < ROWS - 1; row++)
                slide_to(top - radius + row);
#pragma unroll ROWS
            for (int row = 0; row < side; row++) {
                slide_to(top - radius + row + ROWS - 1);
                int weight = __ldg(&convolution->weights[row * side + column]);
#pragma unroll
                for (int index = 0; index < 4 * ROWS; index++)
                    sums[index / 4][index % 4] += weight * samples[index / 4][index % 4];
            }
        }
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            auto sample = [&](int index) { return ip_convolved(sums[row][index], divisor); };
            uint32_t word = pack_bytes<0>(sample(0), sample(1), sample(2), sample(3));
            if (top + row < place.rows)
                *reinterpret_cast<uint32_t *>(place.target(top + row, byte)) =
                    keep_alpha(word, tile.word_at(top + row, byte), channels);
        }
    }
}

} // namespace

void ip_convolve_launch(const ip_launch *launch) {
    if (ip_stencil_radius(launch->steps[0]->constants) != 1) {
        enqueue_tiles(convolve, launch);
        return;
    }
    with_channels(launch->steps[0]->source.channels,
                  [&](auto channels) { enqueue_tiles(walk_kernel<Convolve3x3<decltype(channels)::value>>, launch); });
}
