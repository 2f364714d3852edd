// The skeleton of the small stencils. A thread owns 16 bytes of a tile's width and walks down a band of its rows. It
// combines each row along its length once, keeps the window's rows in registers, and combines those for the result.
//
// A stencil is a class with:
//     CHANNELS, RADIUS, BORDER
//     Stencil(const void *constants)
//     Row across(const Span &span)
//     Chunk down(const Row (&rows)[2 * RADIUS + 1], const Chunk &centre)
#pragma once

#include "stencil/packed.cuh"
#include "stencil/tile.cuh"

constexpr int CHUNK_WORDS = CHUNK / 4;
constexpr int CHUNK_PAIRS = CHUNK / 2;

struct alignas(CHUNK) Chunk {
    uint32_t word[CHUNK_WORDS];
};

// A chunk with two samples to a register, in 16 bits each: a word's even bytes, then its odd bytes.
struct Pairs {
    uint32_t pair[CHUNK_PAIRS];
};

// A chunk between its neighbours. All indices are constants after unrolling, so the compiler loads and unpacks only
// what is used, and each thing once.
struct Span {
    Chunk chunks[3];

    __device__ __forceinline__ uint32_t word_of(int byte) const {
        return chunks[(byte + CHUNK) / CHUNK].word[(byte + CHUNK) / 4 % CHUNK_WORDS];
    }

    __device__ __forceinline__ int sample(int byte) const {
        return byte_of(word_of(byte), byte & 3);
    }

    // The samples that lie `offset` bytes from those of the chunk's pair `index`.
    __device__ __forceinline__ uint32_t pair(int index, int offset) const {
        int byte = index / 2 * 4 + index % 2 + offset;
        auto spread = [&](int at) { return byte & 1 ? odd_bytes(word_of(at)) : even_bytes(word_of(at)); };
        return byte & 2 ? __byte_perm(spread(byte), spread(byte + 2), 0x5432) : spread(byte);
    }

    // The same in the high bytes, above any low bytes: cheaper, and enough for comparing.
    __device__ __forceinline__ uint32_t high_pair(int index, int offset) const {
        int byte = index / 2 * 4 + index % 2 + offset;
        if ((byte & 3) == 1)
            return word_of(byte);
        return __byte_perm(word_of(byte), word_of(byte + 2), 0x2200 + 0x1111 * (byte & 3));
    }
};

// Takes byte `Byte`, 0 or 1, of each 16-bit half.
template <int Byte>
__device__ __forceinline__ Chunk pack_pairs(const Pairs &pairs) {
    Chunk chunk;
#pragma unroll
    for (int word = 0; word < CHUNK_WORDS; word++)
        chunk.word[word] = __byte_perm(pairs.pair[2 * word], pairs.pair[2 * word + 1], 0x6240 + 0x1111 * Byte);
    return chunk;
}

template <typename Stencil>
__device__ __forceinline__ void walk_tile(const Stencil &stencil, SourceTile<Stencil::RADIUS> &tile,
                                          const TilePlace &place) {
    constexpr int RADIUS = Stencil::RADIUS, SIDE = 2 * RADIUS + 1;
    int byte = static_cast<int>(threadIdx.x) % TILE_CHUNKS * CHUNK;
    int row = static_cast<int>(threadIdx.x) / TILE_CHUNKS * BAND_ROWS, end = ip_min(row + BAND_ROWS, place.rows);
    if (byte >= place.bytes || row >= end)
        return;
    auto across = [&](int y) {
        Span span = *reinterpret_cast<const Span *>(tile.at(y, byte - CHUNK));
        return stencil.across(span);
    };

    typename Stencil::Row rows[SIDE];
#pragma unroll
    for (int tap = 1; tap < SIDE; tap++)
        rows[tap] = across(row - RADIUS - 1 + tap);
    uint8_t *target = place.target(row, byte);
    for (;;) {
        // After SIDE turns every row is back in its registers, so sliding them costs nothing.
#pragma unroll
        for (int turn = 0; turn < SIDE; turn++) {
#pragma unroll
            for (int tap = 1; tap < SIDE; tap++)
                rows[tap - 1] = rows[tap];
            rows[SIDE - 1] = across(row + RADIUS);
            Chunk centre = *reinterpret_cast<const Chunk *>(tile.at(row, byte));
            Chunk result = stencil.down(rows, centre);
            __stcs(reinterpret_cast<uint4 *>(target),
                   make_uint4(result.word[0], result.word[1], result.word[2], result.word[3]));
            target += place.task.target.stride;
            if (++row == end)
                return;
        }
    }
}

template <typename Stencil>
__global__ void __launch_bounds__(TILE_THREADS) walk_kernel(const __grid_constant__ TileMap map, const ip_task *tasks) {
    __shared__ SourceTile<Stencil::RADIUS> tile;
    TilePlace place(map, tasks);
    Stencil stencil(place.task.constants);
    tile.load(place, Stencil::CHANNELS, Stencil::RADIUS, Stencil::BORDER);
    walk_tile(stencil, tile, place);
}

// Calls `body(Constant<radius>())` for a radius of 1 to MAX_WALK_RADIUS.
constexpr int MAX_WALK_RADIUS = 3;

template <typename Body>
void with_radius(int radius, Body body) {
    if (radius == 1)
        body(Constant<1>());
    else if (radius == 2)
        body(Constant<2>());
    else
        body(Constant<3>());
}
