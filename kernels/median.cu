// Each row of a window is sorted once and kept while the thread walks down. Samples are compared in 16-bit pairs.
#include "stencil/walk.cuh"

using ip_ranked = uint32_t;
#define ip_lesser __vminu2
#define ip_greater __vmaxu2
#include "median/network.h"

namespace {

template <int Channels>
struct Median3x3 {
    static constexpr int CHANNELS = Channels, RADIUS = 1;
    static constexpr ip_border BORDER = IP_BORDER_REPEAT;
    struct Row {
        uint32_t sorted[CHUNK_PAIRS][3];
    };

    __device__ explicit Median3x3(const void *) {}

    __device__ __forceinline__ Row across(const Span &span) const {
        Row row;
#pragma unroll
        for (int index = 0; index < CHUNK_PAIRS; index++) {
#pragma unroll
            for (int tap = 0; tap < 3; tap++)
                row.sorted[index][tap] = span.high_pair(index, (tap - 1) * Channels);
            ip_sort(row.sorted[index], 3);
        }
        return row;
    }

    __device__ __forceinline__ Chunk down(const Row (&rows)[3], const Chunk &) const {
        Pairs medians;
#pragma unroll
        for (int index = 0; index < CHUNK_PAIRS; index++) {
            uint32_t lists[3][IP_MEDIAN_MAX_SIDE];
#pragma unroll
            for (int tap = 0; tap < 9; tap++)
                lists[tap / 3][tap % 3] = rows[tap / 3].sorted[index][tap % 3];
            medians.pair[index] = ip_median_of_sorted(lists, 3);
        }
        return pack_pairs<1>(medians);
    }
};

// A larger window fills the registers with one pair, so a thread walks down two bytes of the tile.
template <int Radius>
__global__ void __launch_bounds__(TILE_THREADS) median(const __grid_constant__ TileMap map, const ip_task *tasks) {
    constexpr int SIDE = 2 * Radius + 1;
    __shared__ SourceTile<Radius> tile;
    TilePlace place(map, tasks);
    int channels = place.task.source.shape.channels;
    tile.load(place, channels, Radius, IP_BORDER_REPEAT);
    for (int byte = 2 * static_cast<int>(threadIdx.x); byte < place.bytes; byte += 2 * TILE_THREADS) {
        uint32_t lists[SIDE][IP_MEDIAN_MAX_SIDE] = {};
#pragma unroll 1
        for (int row = -2 * Radius; row < place.rows; row++) {
#pragma unroll
            for (int tap = 0; tap < SIDE * (SIDE - 1); tap++)
                lists[tap / SIDE][tap % SIDE] = lists[tap / SIDE + 1][tap % SIDE];
#pragma unroll
            for (int tap = 0; tap < SIDE; tap++) {
                const uint8_t *samples = tile.at(row + Radius, byte + (tap - Radius) * channels);
                lists[SIDE - 1][tap] = samples[0] + (samples[1] << 16);
            }
            ip_sort(lists[SIDE - 1], SIDE);
            if (row >= 0)
                *reinterpret_cast<uint16_t *>(place.target(row, byte)) =
                    __byte_perm(ip_median_of_sorted(lists, SIDE), 0, 0x20);
        }
    }
}

} // namespace

void ip_median_launch(const ip_launch *launch) {
    int radius = ip_stencil_radius(launch->steps[0]->constants);
    if (radius > 1) {
        enqueue_tiles(radius == 2 ? median<2> : median<3>, launch);
        return;
    }
    with_channels(launch->steps[0]->source.channels,
                  [&](auto channels) { enqueue_tiles(walk_kernel<Median3x3<decltype(channels)::value>>, launch); });
}
