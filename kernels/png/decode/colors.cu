// Makes the pixels of the images that do not store them as they are. A thread takes four, which fill whole words.
#include "common/packed.cuh"
#include "png/decode/batch.cuh"

namespace png::decode {
namespace {

constexpr uint32_t THREADS = 256, GROUP_PIXELS = 4, GROUPS_A_THREAD = 4, TILE_GROUPS = THREADS * GROUPS_A_THREAD;

__host__ __device__ uint32_t groups_in_row(ip_shape shape) {
    return (static_cast<uint32_t>(shape.width) + GROUP_PIXELS - 1) / GROUP_PIXELS;
}

template <int Channels>
__device__ __forceinline__ void color_tile(const Image &image, uint32_t tile) {
    const ip_image stored = image.stored, target = image.target;
    const ip_png_colors *colors = image.colors;
    int bits = colors->bits;
    uint32_t across = groups_in_row(target.shape), width = target.shape.width;
    uint32_t end = min((tile + 1) * TILE_GROUPS, across * target.shape.height);
    for (uint32_t group = tile * TILE_GROUPS + threadIdx.x; group < end; group += THREADS) {
        uint32_t y = group / across, x = group % across * GROUP_PIXELS, pixels[GROUP_PIXELS];
#pragma unroll
        for (uint32_t i = 0; i < GROUP_PIXELS; i++)
            pixels[i] = ip_png_pixel_at(colors, bits, stored.pixels + y * stored.stride, min(x + i, width - 1));
        auto sample = [&](int i) { return pixels[i / Channels] >> 8 * (i % Channels); };
        auto *words = reinterpret_cast<uint32_t *>(target.pixels + y * target.stride + size_t{x} * Channels);
#pragma unroll
        for (int i = 0; i < Channels; i++)
            if (x + 4 * i / Channels < width)
                words[i] = pack_bytes(sample(4 * i), sample(4 * i + 1), sample(4 * i + 2), sample(4 * i + 3));
    }
}

__global__ void __launch_bounds__(THREADS) png_color(const Image *images, const __grid_constant__ TileMap tiles) {
    Tile tile = find_tile(tiles, blockIdx.x);
    const Image &image = images[tile.image];
    if (image.outcome->decoder_rejected)
        return;
    switch (image.target.shape.channels) {
    case 1:
        return color_tile<1>(image, tile.index);
    case 2:
        return color_tile<2>(image, tile.index);
    case 3:
        return color_tile<3>(image, tile.index);
    default:
        return color_tile<4>(image, tile.index);
    }
}

} // namespace

void enqueue_color(const Image *images, const Image *staged, int count, void *stream) {
    TileMap tiles = map_tiles(count, [&](int i) {
        ip_shape shape = staged[i].target.shape;
        return staged[i].colors ? ip_divide_up(size_t{groups_in_row(shape)} * shape.height, TILE_GROUPS) : 0;
    });
    enqueue(png_color, {tiles.total(), THREADS}, stream, images, tiles);
}

} // namespace png::decode
