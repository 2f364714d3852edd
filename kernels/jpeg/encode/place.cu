// The two prefix sums over a picture's tiles, a thread block a picture.
#include "common/scan.cuh"
#include "jpeg/encode/steps.cuh"

namespace jpeg_encode {
namespace {

constexpr int THREADS = 256;

template <uint32_t TileSpan::*Size, uint64_t TileSpan::*First>
__device__ __forceinline__ uint64_t sum_tiles(const Picture &picture, uint64_t total) {
    for (uint32_t base = 0; base < picture.tiles; base += THREADS) {
        uint32_t tile = base + threadIdx.x;
        BlockSum<uint32_t> sum = block_exclusive_sum<THREADS>(tile < picture.tiles ? picture.spans[tile].*Size : 0);
        if (tile < picture.tiles)
            picture.spans[tile].*First = total + sum.before;
        total += sum.total;
    }
    return total;
}

// A tile's last byte runs on into the next tile, or into the ones that end the stream. Those bits are appended to its
// own here, so that the later steps read one tile alone.
__global__ void __launch_bounds__(THREADS) place_bits_kernel(const Picture *pictures) {
    const Picture picture = pictures[blockIdx.x];
    sum_tiles<&TileSpan::bits, &TileSpan::first_bit>(picture, 0);
    for (uint32_t tile = threadIdx.x; tile < picture.tiles; tile += THREADS) {
        uint32_t following = tile + 1 < picture.tiles ? picture.spans[tile + 1].head : ~0U;
        uint32_t bits = picture.spans[tile].bits, *end = picture.data[tile].bits + bits / 32;
        end[0] |= following >> bits % 32;
        end[1] = __funnelshift_r(0, following, bits % 32);
    }
}

__global__ void __launch_bounds__(THREADS) place_bytes_kernel(const Picture *pictures) {
    const Picture picture = pictures[blockIdx.x];
    uint64_t size = sum_tiles<&TileSpan::bytes, &TileSpan::first_byte>(picture, picture.scan_start);
    if (threadIdx.x != 0)
        return;
    if (size > picture.room)
        picture.outcome->encoder_rejected = 1;
    picture.outcome->body_size = picture.outcome->encoder_rejected ? 0 : size;
}

} // namespace

void place_bits(const Batch &batch) {
    enqueue(place_bits_kernel, {static_cast<uint32_t>(batch.tiles.count), dim3(THREADS)}, batch.stream, batch.pictures);
}

void place_bytes(const Batch &batch) {
    enqueue(place_bytes_kernel, {static_cast<uint32_t>(batch.tiles.count), dim3(THREADS)}, batch.stream,
            batch.pictures);
}

} // namespace jpeg_encode
