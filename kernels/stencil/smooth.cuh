// The kernel of the small stencils that weigh colours by alpha. A tile with one alpha throughout, as in an opaque
// picture, is walked like any other; the rest go pixel by pixel.
//
// Beside what walk.cuh asks for, the stencil has:
//     uint32_t weight(int tap)                     of a row or column of the window
//     int scaled(uint32_t sum)                     the sample for a sum over the window
//     int finish(int smoothed, int source, bool is_alpha)
#pragma once

#include "shared/stencil/alpha.h"
#include "stencil/walk.cuh"

template <int Channels, int Radius>
__device__ __forceinline__ bool alpha_varies(SourceTile<Radius> &tile, const TilePlace &place) {
    constexpr int REACH = Radius * Channels;
    int first = place.left == 0 ? 0 : -(REACH + 3) / 4 * 4;
    int end = ip_min(ip_row_bytes(place.task.source.shape) - place.left, TILE_BYTES + REACH);
    uint32_t alpha = *tile.at(0, Channels - 1) * 0x01010101U, differences = 0;
    for (int byte = first + 4 * static_cast<int>(threadIdx.x); byte < end; byte += 4 * TILE_THREADS)
        for (int row = -Radius; row < place.rows + Radius; row++)
            differences |= *reinterpret_cast<const uint32_t *>(tile.at(row, byte)) ^ alpha;
    return __syncthreads_or((differences & ip_alpha_bits(Channels)) != 0);
}

template <int Channels>
struct AlphaSums {
    uint32_t plain[Channels];
    uint32_t products[Channels - 1]; // of alpha and colour
};

template <int Channels>
struct alignas(Channels) Pixel {
    uint8_t sample[Channels];
};

template <typename Stencil>
__device__ __forceinline__ auto sum_across(const Stencil &stencil, const Pixel<Stencil::CHANNELS> *centre) {
    constexpr int ALPHA = Stencil::CHANNELS - 1;
    AlphaSums<Stencil::CHANNELS> sums = {};
#pragma unroll
    for (int tap = 0; tap <= 2 * Stencil::RADIUS; tap++) {
        auto pixel = centre[tap - Stencil::RADIUS];
        uint32_t weighted_alpha = stencil.weight(tap) * pixel.sample[ALPHA];
        sums.plain[ALPHA] += weighted_alpha;
#pragma unroll
        for (int color = 0; color < ALPHA; color++) {
            sums.plain[color] += stencil.weight(tap) * pixel.sample[color];
            sums.products[color] += weighted_alpha * pixel.sample[color];
        }
    }
    return sums;
}

template <typename Stencil, int Channels, int Side>
__device__ __forceinline__ Pixel<Channels> weigh_down(const Stencil &stencil, const AlphaSums<Channels> (&rows)[Side],
                                                      Pixel<Channels> pixel) {
    constexpr int ALPHA = Channels - 1;
    uint32_t alpha = 0;
#pragma unroll
    for (int tap = 0; tap < Side; tap++)
        alpha += stencil.weight(tap) * rows[tap].plain[ALPHA];
#pragma unroll
    for (int color = 0; color < ALPHA; color++) {
        uint32_t plain = 0, product = 0;
#pragma unroll
        for (int tap = 0; tap < Side; tap++) {
            plain += stencil.weight(tap) * rows[tap].plain[color];
            product += stencil.weight(tap) * rows[tap].products[color];
        }
        auto smoothed = static_cast<int>(ip_weighted_mean(product >> 8, product & 255, alpha, stencil.scaled(plain)));
        pixel.sample[color] = stencil.finish(smoothed, pixel.sample[color], false);
    }
    pixel.sample[ALPHA] = stencil.finish(stencil.scaled(alpha), pixel.sample[ALPHA], true);
    return pixel;
}

template <typename Stencil>
__device__ __forceinline__ void weigh_tile(const Stencil &stencil, SourceTile<Stencil::RADIUS> &tile,
                                           const TilePlace &place) {
    constexpr int CHANNELS = Stencil::CHANNELS, RADIUS = Stencil::RADIUS, SIDE = 2 * RADIUS + 1;
    for (int byte = CHANNELS * static_cast<int>(threadIdx.x); byte < place.bytes; byte += CHANNELS * TILE_THREADS) {
        auto pixel_in = [&](int row) { return reinterpret_cast<const Pixel<CHANNELS> *>(tile.at(row, byte)); };
        AlphaSums<CHANNELS> rows[SIDE] = {};
#pragma unroll 1
        for (int row = -2 * RADIUS; row < place.rows; row++) {
#pragma unroll
            for (int tap = 1; tap < SIDE; tap++)
                rows[tap - 1] = rows[tap];
            rows[SIDE - 1] = sum_across(stencil, pixel_in(row + RADIUS));
            if (row >= 0)
                *reinterpret_cast<Pixel<CHANNELS> *>(place.target(row, byte)) =
                    weigh_down(stencil, rows, *pixel_in(row));
        }
    }
}

template <typename Stencil>
__global__ void __launch_bounds__(TILE_THREADS)
    smooth_kernel(const __grid_constant__ TileMap map, const ip_task *tasks) {
    __shared__ SourceTile<Stencil::RADIUS> tile;
    TilePlace place(map, tasks);
    Stencil stencil(place.task.constants);
    tile.load(place, Stencil::CHANNELS, Stencil::RADIUS, IP_BORDER_REFLECT);
    if constexpr (Stencil::CHANNELS % 2 == 0) {
        if (alpha_varies<Stencil::CHANNELS>(tile, place)) {
            weigh_tile(stencil, tile, place);
            return;
        }
    }
    walk_tile(stencil, tile, place);
}
