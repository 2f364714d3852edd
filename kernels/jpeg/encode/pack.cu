// Coefficients to bits. Each thread codes one block by itself; a prefix sum of the lengths then tells it where in the
// tile's bits its own belong. So every coefficient is visited once.
#include "common/scan.cuh"
#include "jpeg/encode/blocks.cuh"
#include "jpeg/encode/huffman.cuh"

namespace jpeg_encode {
namespace {

__device__ __forceinline__ BlockSum<uint32_t> sum_in_scan_order(uint32_t length, int scan_order) {
    __shared__ uint32_t exchanged[TILE_BLOCKS];
    exchanged[scan_order] = length;
    __syncthreads();
    BlockSum<uint32_t> sum = block_exclusive_sum<TILE_BLOCKS>(exchanged[threadIdx.x]);
    exchanged[threadIdx.x] = sum.before;
    __syncthreads();
    return {exchanged[scan_order], sum.total};
}

__device__ __forceinline__ void merge_bits(uint32_t *bits, uint32_t start, const uint32_t *words, uint32_t length) {
    uint32_t shift = start % 32, before = 0;
    bits += start / 32;
#pragma unroll 1
    for (uint32_t i = 0; 32 * i < length; i++) {
        atomicOr(bits++, __funnelshift_r(words[i], before, shift));
        before = words[i];
    }
    if (uint32_t rest = __funnelshift_r(0, before, shift))
        atomicOr(bits, rest);
}

template <int Across, int Down, int Chroma>
__global__ void __launch_bounds__(TILE_BLOCKS)
    pack_kernel(const Picture *pictures, const __grid_constant__ TileMap tiles) {
    constexpr Sampling SAMPLING = {Across, Down, Chroma};
    __shared__ uint32_t staged[TILE_WORDS]; // the coefficients, and later the bits
    __shared__ CodeTables tables;
    Tile tile = find_tile(tiles, blockIdx.x);
    const Picture &picture = pictures[tile.image];
    TileData &data = picture.data[tile.index];
    int place = static_cast<int>(threadIdx.x);
    Role role = role_of(SAMPLING, place);

    for (int i = 0; i < SAMPLING.tables(); i++)
        tables.of[i].entries[place] = picture.codes->of[i].entries[place];
    uint32_t nonzero[2] = {data.nonzero[place].x, data.nonzero[place].y};
    int difference = dc_difference(picture.data, tile.index, role, place);
    stage_coefficients(data, nonzero, staged + place);
    __syncthreads();

    uint32_t words[MOST_BLOCK_WORDS], length = 0;
    if (tile.index * SAMPLING.tile_mcus() + role.mcu < picture.mcus)
        length = encode_block<2 * TILE_BLOCKS>(tables.of[role.table], difference,
                                               reinterpret_cast<const int16_t *>(staged + place), nonzero, words);
    BlockSum<uint32_t> sum = sum_in_scan_order(length, role.scan_order);

    // The word after the last bit's is kept free for the next tile's first bits.
    uint32_t word_count = sum.total / 32 + 1;
    TileSpan &span = picture.spans[tile.index];
    if (word_count >= TILE_WORDS) {
        if (place == 0) {
            span.bits = span.head = 0;
            picture.outcome->encoder_rejected = 1;
        }
        return;
    }
    for (uint32_t i = threadIdx.x; i < word_count; i += TILE_BLOCKS)
        staged[i] = 0;
    __syncthreads();
    merge_bits(staged, sum.before, words, length);
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < word_count; i += TILE_BLOCKS)
        data.bits[i] = staged[i];
    if (place == 0) {
        span.bits = sum.total;
        span.head = staged[0] | (sum.total < 32 ? ~0U >> sum.total : 0);
    }
}

} // namespace

void pack(const Batch &batch) {
    with_sampling(batch.sampling, [&](auto across, auto down, auto chroma) {
        enqueue(pack_kernel<across.value, down.value, chroma.value>, {batch.tiles.total(), dim3(TILE_BLOCKS)},
                batch.stream, batch.pictures, batch.tiles);
    });
}

} // namespace jpeg_encode
