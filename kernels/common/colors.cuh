// What the colour maps share: pixels as words, and tables in shared memory.
#pragma once

#include "common/pixels.cuh"
#include "shared/table.h"

// A word for each of sixteen pixels: red, green, blue and alpha from the lowest byte up. Gray becomes three equal
// colours, and a pixel without alpha is opaque.
template <int Channels>
__device__ __forceinline__ Packed<4> as_rgba(const Packed<Channels> &group) {
    Packed<4> pixels;
#pragma unroll
    for (int i = 0; i < VECTOR; i++) {
        int word = i * Channels / 4, next = min(word + 1, Packed<Channels>::WORDS - 1), byte = i * Channels % 4;
        constexpr uint32_t FIRST_PIXEL = Channels == 1 ? 0 : Channels == 2 ? 0x1000 : 0x3210;
        pixels.words[i] = __byte_perm(group.words[word], group.words[next], FIRST_PIXEL + 0x1111 * byte) |
                          (ip_has_alpha(Channels) ? 0 : 0xFF000000);
    }
    return pixels;
}

// Gray is taken from red.
template <int Channels>
__device__ __forceinline__ Packed<Channels> from_rgba(const Packed<4> &pixels) {
    return rearrange<Channels>(pixels, [](int i) { return i / Channels * 4 + i % Channels * (Channels == 2 ? 3 : 1); });
}

// A table of IP_LEVELS entries for each of the first `Tables` channels, which all threads of a block copy to shared
// memory.
template <typename Entry, int Channels, int Tables>
struct ChannelTables {
    const Entry *entries;

    __device__ explicit ChannelTables(const void *memory) {
        constexpr int VECTORS = Tables * IP_LEVELS * sizeof(Entry) / VECTOR;
        // A small table is copied by each warp, which spares waiting at a barrier behind another warp's loads.
        constexpr int THREADS = VECTORS <= 2 * WARP ? WARP : MAP_THREADS;
        __shared__ uint4 copies[MAP_THREADS / THREADS][VECTORS];
        uint4 *copy = copies[threadIdx.x / THREADS];
        for (int i = threadIdx.x % THREADS; i < VECTORS; i += THREADS)
            copy[i] = __ldg(static_cast<const uint4 *>(memory) + i);
        if constexpr (THREADS == WARP)
            __syncwarp();
        else
            __syncthreads();
        entries = reinterpret_cast<const Entry *>(copy);
    }

    // The entry for byte `index` of a row's vector number `column`. A vector of RGB may start with any channel.
    __device__ __forceinline__ Entry look_up(const Packed<1> &vector, uint32_t column, int index) const {
        uint32_t channel = Channels == 3 ? (column % 3 + index % 3) % 3 : index % Channels;
        return entries[channel % Tables * IP_LEVELS + vector.byte(index)];
    }
};
