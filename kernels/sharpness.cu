#include "sharpness/sharpness.h"
#include "stencil/walk.cuh"

namespace {

// It follows its thread down the tile, because the image's outermost pixels stay.
template <int Channels>
struct Sharpness {
    static constexpr int RADIUS = 1;
    using Row = Pairs;

    float factor;
    Chunk kept; // the bits of alpha and of the first and last pixel
    int last_y;
    mutable int y;

    __device__ __forceinline__ explicit Sharpness(const TilePlace &place)
        : factor(static_cast<const ip_sharpness *>(place.task.constants)->factor),
          last_y(place.task.source.shape.height - 1),
          y(place.top + static_cast<int>(threadIdx.x) / TILE_CHUNKS * BAND_ROWS) {
        int left = place.left + static_cast<int>(threadIdx.x) % TILE_CHUNKS * CHUNK;
        int last_pixel = ip_row_bytes(place.task.source.shape) - Channels;
#pragma unroll
        for (int word = 0; word < CHUNK_WORDS; word++) {
            kept.word[word] = ip_alpha_bits(Channels);
#pragma unroll
            for (int byte = 0, at = left + 4 * word; byte < 4; byte++, at++)
                kept.word[word] |= at < Channels || at >= last_pixel ? 255U << 8 * byte : 0;
        }
    }

    __device__ __forceinline__ Row across(const Span &span) const {
        Row sums;
#pragma unroll
        for (int index = 0; index < CHUNK_PAIRS; index++)
            sums.pair[index] = span.pair(index, -Channels) + span.pair(index, 0) + span.pair(index, Channels);
        return sums;
    }

    __device__ __forceinline__ Chunk down(const Row (&rows)[3], const Chunk &centre) const {
        uint32_t whole_row = y == 0 || y == last_y ? ~0U : 0;
        y++;
        Chunk result;
#pragma unroll
        for (int word = 0; word < CHUNK_WORDS; word++) {
            auto sample = [&](int byte) {
                int index = 2 * word + byte % 2;
                uint32_t levels = byte % 2 ? odd_bytes(centre.word[word]) : even_bytes(centre.word[word]);
                uint32_t sums =
                    rows[0].pair[index] + rows[1].pair[index] + rows[2].pair[index] + IP_SMOOTH_EXTRA * levels;
                return ip_sharpness_sample(byte_of(centre.word[word], byte),
                                           static_cast<uint16_t>(sums >> 16 * (byte / 2)), factor);
            };
            uint32_t mixed = pack_bytes<0>(sample(0), sample(1), sample(2), sample(3));
            uint32_t stays = kept.word[word] | whole_row;
            result.word[word] = (mixed & ~stays) | (centre.word[word] & stays);
        }
        return result;
    }
};

template <int Channels>
__global__ void __launch_bounds__(TILE_THREADS)
    sharpness_kernel(const __grid_constant__ TileMap map, const ip_task *tasks) {
    __shared__ SourceTile<1> tile;
    TilePlace place(map, tasks);
    Sharpness<Channels> stencil(place);
    tile.load(place, Channels, 1, IP_BORDER_REFLECT);
    walk_tile(stencil, tile, place);
}

} // namespace

void ip_sharpness_launch(const ip_launch *launch) {
    with_channels(launch->steps[0]->source.channels,
                  [&](auto channels) { enqueue_tiles(sharpness_kernel<decltype(channels)::value>, launch); });
}
