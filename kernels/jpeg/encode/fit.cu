// Huffman tables of each picture's own: its symbols are counted, and then a thread block builds each table.
#include "codec/jpeg/fitted_codes.h"
#include "jpeg/encode/blocks.cuh"
#include "jpeg/encode/huffman.cuh"

namespace jpeg_encode {
namespace {

template <int Across, int Down, int Chroma>
__global__ void __launch_bounds__(TILE_BLOCKS)
    count_symbols_kernel(const Picture *pictures, const __grid_constant__ TileMap tiles) {
    constexpr Sampling SAMPLING = {Across, Down, Chroma};
    __shared__ uint32_t staged[TILE_WORDS], counts[SAMPLING.tables()][ENTRIES];
    Tile tile = find_tile(tiles, blockIdx.x);
    const Picture &picture = pictures[tile.image];
    const TileData &data = picture.data[tile.index];
    int place = static_cast<int>(threadIdx.x);
    Role role = role_of(SAMPLING, place);

    for (int i = 0; i < SAMPLING.tables(); i++)
        counts[i][place] = 0;
    uint32_t nonzero[2] = {data.nonzero[place].x, data.nonzero[place].y};
    int difference = dc_difference(picture.data, tile.index, role, place);
    stage_coefficients(data, nonzero, staged + place);
    __syncthreads();

    if (tile.index * SAMPLING.tile_mcus() + role.mcu < picture.mcus)
        visit_symbols<2 * TILE_BLOCKS>(difference, reinterpret_cast<const int16_t *>(staged + place), nonzero,
                                       [&](int entry, uint32_t) { atomicAdd(&counts[role.table][entry], 1U); });
    __syncthreads();
    for (int i = 0; i < SAMPLING.tables(); i++)
        if (unsigned long long count = counts[i][place])
            atomicAdd(&picture.counts->of[i][place], count);
}

// A thread for each entry. The table goes to the start of the body, and its codes to where `pack` reads them.
__global__ void __launch_bounds__(ENTRIES) fit_kernel(const Picture *pictures, uint32_t tables) {
    __shared__ ip_jpeg_code_tree tree;
    __shared__ ip_jpeg_fitted_table fitted;
    __shared__ uint32_t entries[DC_ENTRIES];
    static_assert(sizeof fitted <= ENTRIES && IP_JPEG_MOST_LEAVES <= ENTRIES);
    const Picture &picture = pictures[blockIdx.x / 2 / tables];
    uint32_t chroma = blockIdx.x / 2 % tables, ac = blockIdx.x % 2;
    int thread = static_cast<int>(threadIdx.x), entry = ac ? thread : DC_ENTRIES + thread;
    bool has_entry = entry < (ac ? DC_ENTRIES : ENTRIES), has_byte = thread < static_cast<int>(sizeof fitted);
    auto *definition = reinterpret_cast<uint8_t *>(&fitted);

    if (thread == 0) {
        tree.leaves = 1;
        tree.keys[0] = ip_jpeg_weight_key(1, IP_JPEG_RESERVED_SYMBOL);
    }
    if (has_entry)
        entries[thread] = 0;
    if (has_byte)
        definition[thread] = 0;
    __syncthreads();
    if (uint64_t count = has_entry ? picture.counts->of[chroma][entry] : 0)
        tree.keys[atomicAdd(&tree.leaves, 1)] =
            ip_jpeg_weight_key(count, ac ? thread / AC_SIZES * 16 + thread % AC_SIZES : thread);
    __syncthreads();
    if (thread < tree.leaves)
        ip_jpeg_sort_leaf(&tree, thread);
    __syncthreads();
    if (thread == 0)
        ip_jpeg_count_codes(&tree, &fitted);
    __syncthreads();
    if (thread < tree.leaves)
        ip_jpeg_list_symbol(&tree, thread, &fitted);
    __syncthreads();
    if (thread == 0)
        assign_codes(definition, entries);
    __syncthreads();
    if (has_entry)
        picture.codes->of[chroma].entries[entry] = entries[thread];
    if (has_byte && picture.room >= picture.scan_start)
        picture.body[(2 * chroma + ac) * sizeof fitted + thread] = definition[thread];
}

} // namespace

void count_symbols(const Batch &batch) {
    with_sampling(batch.sampling, [&](auto across, auto down, auto chroma) {
        enqueue(count_symbols_kernel<across.value, down.value, chroma.value>, {batch.tiles.total(), dim3(TILE_BLOCKS)},
                batch.stream, batch.pictures, batch.tiles);
    });
}

void fit_codes(const Batch &batch) {
    auto tables = static_cast<uint32_t>(batch.sampling.tables());
    enqueue(fit_kernel, {2 * tables * static_cast<uint32_t>(batch.tiles.count), dim3(ENTRIES)}, batch.stream,
            batch.pictures, tables);
}

} // namespace jpeg_encode
