// Samples are compared in pairs, each in the high byte of 16 bits: one instruction from Hopper on, and a few before.
#include "shared/stencil/morphology.h"
#include "stencil/walk.cuh"

namespace {

__device__ __forceinline__ uint32_t inversion_of(const void *constants) {
    return static_cast<const ip_morphology *>(constants)->inversion * 0x01010101U;
}

template <int Channels, int Radius, bool Cross>
struct Erosion {
    static constexpr int CHANNELS = Channels, RADIUS = Radius;
    static constexpr ip_border BORDER = IP_BORDER_REPEAT;
    struct Row {
        Pairs least, centre;
    };

    uint32_t inversion;

    __device__ __forceinline__ explicit Erosion(const void *constants) : inversion(inversion_of(constants)) {}

    __device__ __forceinline__ Row across(Span span) const {
#pragma unroll
        for (int word = 0; word < 3 * CHUNK_WORDS; word++)
            span.chunks[word / CHUNK_WORDS].word[word % CHUNK_WORDS] ^= inversion;
        Row row;
#pragma unroll
        for (int index = 0; index < CHUNK_PAIRS; index++) {
            uint32_t least = row.centre.pair[index] = span.high_pair(index, 0);
#pragma unroll
            for (int reach = Channels; reach <= Radius * Channels; reach += Channels)
                least = least_of(least, span.high_pair(index, -reach), span.high_pair(index, reach));
            row.least.pair[index] = least;
        }
        return row;
    }

    __device__ __forceinline__ Chunk down(const Row (&rows)[2 * Radius + 1], const Chunk &) const {
        Pairs least = rows[Radius].least;
#pragma unroll
        for (int index = 0; index < CHUNK_PAIRS; index++) {
            auto part = [&](int tap) {
                return (Cross ? rows[Radius + tap].centre : rows[Radius + tap].least).pair[index];
            };
#pragma unroll
            for (int tap = 1; tap <= Radius; tap++)
                least.pair[index] = least_of(least.pair[index], part(-tap), part(tap));
        }
        Chunk result = pack_pairs<1>(least);
#pragma unroll
        for (uint32_t &word : result.word)
            word ^= inversion;
        return result;
    }
};

// Four samples of each row, from any place in or beyond it.
template <int Rows>
__device__ __forceinline__ void words_in_rows(uint32_t (&words)[Rows], const uint8_t *(&rows)[Rows], int byte,
                                              ip_shape shape) {
    if (byte >= 0 && byte + 4 <= ip_row_bytes(shape)) {
#pragma unroll
        for (int row = 0; row < Rows; row++) {
            const auto *aligned = reinterpret_cast<const uint32_t *>(rows[row] + (byte & ~3));
            words[row] = __funnelshift_r(__ldg(aligned), __ldg(aligned + 1), 8 * (byte & 3));
        }
        return;
    }
#pragma unroll
    for (int row = 0; row < Rows; row++) {
        auto sample = [&](int at) {
            return rows[row][ip_border_sample(byte + at, shape.width, shape.channels, IP_BORDER_REPEAT)];
        };
        words[row] = pack_bytes<0>(sample(0), sample(1), sample(2), sample(3));
    }
}

// Spaced taps and long crosses reach too far for a tile, and are read through the cache.
template <int Channels>
__global__ void __launch_bounds__(TILE_THREADS) erode_far(const __grid_constant__ TileMap map, const ip_task *tasks) {
    constexpr int ROWS = 4; // at once, to have more loads in flight
    TilePlace place(map, tasks);
    const ip_image &source = place.task.source;
    ip_shape shape = {source.shape.width, source.shape.height, Channels, IP_U8, IP_INTERLEAVED};
    ip_morphology window = *static_cast<const ip_morphology *>(place.task.constants);
    uint32_t inversion = inversion_of(&window);
    int byte = static_cast<int>(threadIdx.x) % TILE_WORDS * 4;
    if (byte >= place.bytes)
        return;
    for (int top = static_cast<int>(threadIdx.x) / TILE_WORDS * ROWS; top < place.rows;
         top += TILE_THREADS / TILE_WORDS * ROWS) {
        uint32_t even[ROWS] = {~0U, ~0U, ~0U, ~0U}, odd[ROWS] = {~0U, ~0U, ~0U, ~0U};
        for (int down = -window.radius; down <= window.radius; down += window.spacing) {
            const uint8_t *rows[ROWS];
#pragma unroll
            for (int row = 0; row < ROWS; row++)
                rows[row] = source.pixels + ip_clamp(place.top + top + row + down, 0, shape.height - 1) * source.stride;
            int reach = window.cross && down != 0 ? 0 : window.radius;
            for (int aside = -reach; aside <= reach; aside += window.spacing) {
                uint32_t words[ROWS];
                words_in_rows(words, rows, place.left + byte + aside * Channels, shape);
#pragma unroll
                for (int row = 0; row < ROWS; row++) {
                    even[row] = __vminu2(even[row], (words[row] ^ inversion) << 8);
                    odd[row] = __vminu2(odd[row], words[row] ^ inversion);
                }
            }
        }
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            if (top + row < place.rows)
                *reinterpret_cast<uint32_t *>(place.target(top + row, byte)) =
                    __byte_perm(even[row], odd[row], 0x7351) ^ inversion;
    }
}

} // namespace

void ip_morphology_launch(const ip_launch *launch) {
    const auto *window = static_cast<const ip_morphology *>(launch->steps[0]->constants);
    with_channels(launch->steps[0]->source.channels, [&](auto channels) {
        constexpr int CHANNELS = decltype(channels)::value;
        if (!ip_morphology_is_near(window))
            enqueue_tiles(erode_far<CHANNELS>, launch);
        else if (window->cross)
            enqueue_tiles(walk_kernel<Erosion<CHANNELS, 1, true>>, launch);
        else
            with_radius(window->radius, [&](auto radius) {
                enqueue_tiles(walk_kernel<Erosion<CHANNELS, decltype(radius)::value, false>>, launch);
            });
    });
}
