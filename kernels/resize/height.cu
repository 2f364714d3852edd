// The pass along the columns. A thread makes 16 bytes of a target row from four source rows at a time. The warps of a
// block make neighbouring rows, whose taps overlap and so come from the L1 cache.
#include "common/packed.cuh"
#include "resize/gather.cuh"
#include "resize/sums.cuh"

namespace {

constexpr int ROWS = 8, THREADS = ROWS * WARP, TILE_BYTES = WARP * sizeof(uint4);

// Corrects the colours in `result`. `changes` is not 0 for the bytes in which any tap differs from the first.
template <int Channels>
__device__ __forceinline__ void weigh_by_alpha(const ip_taps *taps, int count, const uint8_t *source, size_t stride,
                                               const uint32_t (&changes)[VECTOR], Packed<1> &result) {
    constexpr int PIXELS = VECTOR / Channels, COLORS = Channels - 1;
    int64_t color_sums[PIXELS][COLORS] = {};
    int alpha_sums[PIXELS] = {};
#pragma unroll 4
    for (int tap = 0; tap < count; tap++, source += stride) {
        Packed<1> row = load_packed<1>(source);
        int weight = load_weight(taps, tap);
#pragma unroll
        for (int pixel = 0; pixel < PIXELS; pixel++) {
            int weighted = weight * static_cast<int>(row.byte(pixel * Channels + COLORS));
            alpha_sums[pixel] += weighted;
#pragma unroll
            for (int c = 0; c < COLORS; c++)
                color_sums[pixel][c] += int64_t{weighted} * static_cast<int>(row.byte(pixel * Channels + c));
        }
    }
    result = pack_each<1>([&](int i) -> uint32_t {
        int pixel = i / Channels, c = i % Channels;
        bool weighs = c < COLORS && changes[pixel * Channels + COLORS] && alpha_sums[pixel] > 0;
        return weighs ? ip_weighted_quotient(color_sums[pixel][c % COLORS], alpha_sums[pixel]) : result.byte(i);
    });
}

// `AlphaChannels` is the channel count of an image with alpha, and otherwise 0.
template <int AlphaChannels>
__global__ void __launch_bounds__(THREADS, 3)
    resize_height(const ip_task *__restrict__ tasks, const __grid_constant__ TileMap map) {
    Tile tile = find_tile(map, blockIdx.x);
    const ip_task &task = tasks[tile.image];
    int size = ip_row_bytes(task.target.shape);
    uint32_t tiles_across = (size + TILE_BYTES - 1U) / TILE_BYTES;
    int at = tile.index % tiles_across * TILE_BYTES + threadIdx.x % WARP * sizeof(uint4);
    int y = tile.index / tiles_across * ROWS + threadIdx.x / WARP;
    if (at >= size || y >= task.target.shape.height)
        return;
    const auto *pass = static_cast<const ip_resize_pass *>(task.constants);
    const ip_taps *taps = ip_taps_at(pass, y);
    ip_taps span = load_taps(taps);
    size_t stride = task.source.stride;
    const uint8_t *source = ip_row(&task.source, span.first) + pass->across * task.source.shape.channels + at;

    Sum sums[16];
    // A row past the last tap has no weight, so an earlier one stands in for it.
    uint32_t rows[4][4], changes[VECTOR] = {};
    Packed<1> first_row = load_packed<1>(source), result;
#pragma unroll
    for (int i = 0; i < 16; i++)
        rows[i / 4][i % 4] = AlphaChannels ? first_row.words[i / 4] : 0;
    const uint8_t *next = source;
    for (int group = 0; group < ip_group_count(&span); group++) {
#pragma unroll
        for (int i = 0; i < 4; i++, next += stride) {
            if (4 * group + i < span.count) {
                uint4 row = __ldg(reinterpret_cast<const uint4 *>(next));
                rows[0][i] = row.x, rows[1][i] = row.y, rows[2][i] = row.z, rows[3][i] = row.w;
            }
        }
        GroupWeights weights = load_group(taps, group);
#pragma unroll
        for (int word = 0; word < 4; word++) {
            uint32_t columns[4];
            separate_channels<4>(rows[word], columns);
#pragma unroll
            for (int i = 0; i < 4; i++) {
                sums[4 * word + i].add(columns[i], weights);
                changes[4 * word + i] |= columns[i] ^ __byte_perm(first_row.words[word], 0, 0x1111 * i);
            }
        }
    }

#pragma unroll
    for (int word = 0; word < 4; word++) {
        const Sum *four = sums + 4 * word;
        result.words[word] = pack_clipped(four[0].level(), four[1].level(), four[2].level(), four[3].level());
    }
    if constexpr (AlphaChannels != 0) {
        uint32_t alpha_changes = 0;
#pragma unroll
        for (int i = AlphaChannels - 1; i < VECTOR; i += AlphaChannels)
            alpha_changes |= changes[i];
        if (alpha_changes)
            weigh_by_alpha<AlphaChannels>(taps, span.count, source, stride, changes, result);
    }
    *reinterpret_cast<uint4 *>(ip_row(&task.target, y) + at) = result.vector(0);
}

} // namespace

void ip_resize_height_launch(const ip_launch *launch) {
    TileMap map = map_tiles(launch->count, [&](int i) -> size_t {
        ip_shape shape = launch->steps[i]->target;
        if (static_cast<const ip_resize_pass *>(launch->steps[i]->constants)->across * shape.channels % sizeof(uint4))
            return 0;
        return ip_divide_up(ip_row_bytes(shape), TILE_BYTES) * ip_divide_up(shape.height, ROWS);
    });
    with_channels(launch->steps[0]->source.channels, [&](auto channels) {
        constexpr int CHANNELS = decltype(channels)::value;
        enqueue(resize_height < CHANNELS % 2 ? 0 : CHANNELS >, {map.total(), THREADS}, launch->stream, launch->tasks,
                map);
        resize_the_rest<false, CHANNELS>(launch, map);
    });
}
