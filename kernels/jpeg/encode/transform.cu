// Pixels to quantised coefficients, a thread a block, all in registers. A luma thread also converts and downsamples
// the chroma of its 8x8 pixels, and leaves it in shared memory for the second round.
#include "jpeg/encode/color.cuh"
#include "jpeg/encode/quantise.cuh"
#include "jpeg/encode/steps.cuh"

namespace jpeg_encode {
namespace {

struct BlockOrigin {
    int x, y;
};

template <int Mcus>
using ChromaSamples = uint32_t[8][2 * Mcus][2]; // by row, block and half

template <int Channels>
__device__ __forceinline__ void load_row(const Picture &picture, int x, int y, uint32_t *row) {
    const uint8_t *line = picture.pixels + static_cast<size_t>(ip_min(y, picture.height - 1)) * picture.stride;
    const uint2 *pairs = reinterpret_cast<const uint2 *>(line + ip_min(x, (picture.width - 1) & ~7) * Channels);
#pragma unroll
    for (int i = 0; i < Channels; i++) {
        uint2 pair = __ldg(pairs + i);
        row[2 * i] = pair.x;
        row[2 * i + 1] = pair.y;
    }
}

// Beyond the picture, its last column and row repeat.
template <int Channels>
__device__ __forceinline__ void load_pixels(const Picture &picture, BlockOrigin origin,
                                            uint32_t (*rows)[2 * Channels]) {
#pragma unroll
    for (int y = 0; y < 8; y++)
        load_row<Channels>(picture, origin.x, origin.y + y, rows[y]);
    if (origin.x + 8 <= picture.width)
        return;
    const uint8_t *last_column = picture.pixels + (picture.width - 1) * Channels;
#pragma unroll
    for (int y = 0; y < 8; y++) {
        size_t line = static_cast<size_t>(ip_min(origin.y + y, picture.height - 1)) * picture.stride;
        repeat_last_pixel<Channels>(rows[y], last_column + line, picture.width - origin.x);
    }
}

__device__ __forceinline__ void unpack_row(uint32_t low, uint32_t high, int *samples) {
#pragma unroll
    for (int x = 0; x < 8; x++)
        samples[x] = static_cast<int>(__byte_perm(x < 4 ? low : high, 0, 0x4440 + x % 4));
}

// Returns the DC coefficient. A dummy block, which only fills up its MCU, gets no AC coefficients.
template <typename Quantiser>
__device__ __forceinline__ int store_block(int *block, const Quantiser &quantiser, int component, bool dummy,
                                           TileData &data, int place) {
    ip_jpeg_forward_dct(block);
    int values[64];
#pragma unroll
    for (int k = 0; k < 64; k++)
        values[k] = block[zigzag(k)];
    quantiser.quantise(component, values);
    uint32_t nonzero[2] = {0, 0};
#pragma unroll
    for (int chunk = 0; chunk < BLOCK_CHUNKS; chunk++) {
        uint32_t pairs[4];
#pragma unroll
        for (int i = 0; i < 8; i++) {
            int k = 8 * chunk + i, value = values[k];
            if (k > 0 && value != 0)
                nonzero[k / 32] |= 0x80000000U >> k % 32;
            pairs[i / 2] = i % 2 == 0 ? value : __byte_perm(pairs[i / 2], value, 0x5410);
        }
        data.chunks[chunk][place] = make_uint4(pairs[0], pairs[1], pairs[2], pairs[3]);
    }
    data.nonzero[place] = dummy ? make_uint2(0, 0) : make_uint2(nonzero[0], nonzero[1]);
    return values[0];
}

template <int Across, int Down, int Mcus>
__device__ __forceinline__ void share_chroma(const uint32_t (*rows)[6], int mcu, int part,
                                             ChromaSamples<Mcus> &chroma) {
#pragma unroll
    for (int component = 0; component < 2; component++)
#pragma unroll
        for (int y = 0; y < 8 / Down; y++)
#pragma unroll
            for (int word = 0; word < 2 / Across; word++)
                chroma[part / Across * 4 + y][component * Mcus + mcu][part % Across + word] =
                    chroma_word<Across, Down>(rows + y * Down, 4 * word, component);
}

// A dummy block has the DC of the block before it in the scan.
template <int Across, int Down>
__device__ __forceinline__ int inherit_dc(int dc, bool dummy) {
#pragma unroll
    for (int part = 1; part < Across * Down; part++) {
        int before = __shfl_up_sync(ALL_LANES, dc, 1);
        dc = dummy ? before : dc;
    }
    return dc;
}

template <int Across, int Down, int Chroma, typename Quantiser>
__global__ void __launch_bounds__(Sampling{Across, Down, Chroma}.tile_luma())
    transform_kernel(const Picture *pictures, const __grid_constant__ TileMap tiles,
                     const __grid_constant__ Quantiser quantiser) {
    constexpr Sampling SAMPLING = {Across, Down, Chroma};
    constexpr int MCUS = SAMPLING.tile_mcus(), LUMA = SAMPLING.tile_luma(), CHANNELS = 1 + Chroma;
    Tile tile = find_tile(tiles, blockIdx.x);
    const Picture picture = pictures[tile.image];
    TileData &data = picture.data[tile.index];
    int thread = static_cast<int>(threadIdx.x), mcu = thread / SAMPLING.luma(), part = thread % SAMPLING.luma();

    // Threads past the last MCU work on the last row, and nobody reads their blocks.
    uint32_t number = tile.index * MCUS + mcu;
    BlockOrigin origin = {static_cast<int>(number % picture.mcus_across * Across + part % Across) * 8,
                          static_cast<int>(number / picture.mcus_across * Down + part / Across) * 8};
    uint32_t rows[8][2 * CHANNELS];
    load_pixels<CHANNELS>(picture, origin, rows);

    int block[64];
    [[maybe_unused]] __shared__ __align__(8) ChromaSamples<Chroma ? MCUS : 1> chroma;
    if constexpr (Chroma) {
        share_chroma<Across, Down, MCUS>(rows, mcu, part, chroma);
#pragma unroll
        for (int i = 0; i < 64; i++)
            block[i] = luma_of(rows[i / 8], i % 8);
    } else {
#pragma unroll
        for (int y = 0; y < 8; y++)
            unpack_row(rows[y][0], rows[y][1], block + 8 * y);
    }
    bool dummy = origin.x >= picture.width || origin.y >= picture.height;
    int dc = store_block(block, quantiser, 0, dummy, data, thread);
    data.dc[thread] = static_cast<int16_t>(inherit_dc<Across, Down>(dc, dummy));

    if constexpr (Chroma) {
        __syncthreads();
#pragma unroll 1
        for (int index = thread; index < 2 * MCUS; index += LUMA) {
            // Below the picture it is the last downsampled row that repeats, not the last row of pixels.
            int top = static_cast<int>((tile.index * MCUS + index % MCUS) / picture.mcus_across) * 8;
            int last_row = (picture.height - 1) / Down - top;
#pragma unroll
            for (int y = 0; y < 8; y++) {
                uint2 row = *reinterpret_cast<const uint2 *>(chroma[Down == 1 ? y : ip_clamp(last_row, 0, y)][index]);
                unpack_row(row.x, row.y, block + 8 * y);
            }
            data.dc[LUMA + index] =
                static_cast<int16_t>(store_block(block, quantiser, 1 + index / MCUS, false, data, LUMA + index));
        }
    }
}

template <typename Quantiser>
void transform_with(const Batch &batch, const Quantiser &quantiser) {
    with_sampling(batch.sampling, [&](auto across, auto down, auto chroma) {
        enqueue(transform_kernel<across.value, down.value, chroma.value, Quantiser>,
                {batch.tiles.total(), dim3(batch.sampling.tile_luma())}, batch.stream, batch.pictures, batch.tiles,
                quantiser);
    });
}

} // namespace

void transform(const Batch &batch, const ip_jpeg_coding &coding) {
    if (coding.perceptual_scale)
        transform_with(batch, DeadZones::of(coding));
    else
        transform_with(batch, Rounding::of(coding));
}

} // namespace jpeg_encode
